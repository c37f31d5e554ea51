"""These blind spots of a comparison show only in its answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evals.kinds.comparison.changed_files import ChangedFile
from evals.kinds.comparison.foreseen_blind_spots import ALLOW_A_PROGRAM
from evals.numbers import counted
from evals.plans.blind_spots import Blindness, BlindSpot, named
from evals.plans.results import ServedModels
from evals.plans.scored_plan import NEVER_BEGAN
from evals.plans.scores import Scores, TaskResult
from evals.providers.registry import display_name
from judges.pairs import Activity, Side

Activities = Mapping[Side, Activity]


def activities_of(scores: Scores) -> Activities:
    outcomes = scores.outcomes
    return {
        side: Activity.combined([o.activities[side] for o in outcomes if side in o.activities])
        for side in Side
    }


def of_cut_offs(scores: Scores, max_tokens: int) -> Iterator[BlindSpot]:
    unscored = (pair for task in scores.tasks for pair in task.unscored)
    if count := sum(NEVER_BEGAN in pair.unscored_reason for pair in unscored):
        yield BlindSpot(
            kind=Blindness.CUT_OFF,
            detail=f"In {counted(count, 'pair')} an answer used all its {max_tokens:,} tokens "
            "before any text, as a model that thinks may.",
            fix="Raise --max-tokens, or lower --effort.",
        )


def of_unlike_models(served: ServedModels, model: str) -> Iterator[BlindSpot]:
    """One arm's answers may be reused from before the provider put another model behind a name."""
    if served.baseline and served.candidate and served.baseline != served.candidate:
        yield BlindSpot(
            kind=Blindness.MODEL_CHANGED,
            detail=f"Under the name {display_name(model)}, {named(served.baseline)} gave the "
            f"baseline's answers and {named(served.candidate)} the candidate's.",
            fix="Run it again with --fresh, or name one version of the model.",
        )


def of_blanks(scores: Scores) -> Iterator[BlindSpot]:
    if scores.outcomes and all(outcome.is_blank for outcome in scores.outcomes):
        yield BlindSpot(
            kind=Blindness.EMPTY_ANSWERS,
            detail="Every answer of both arms is empty, so there was nothing to compare.",
            fix="Check that this model answers these tasks at all, or choose another.",
        )


def of_commands(activities: Activities) -> Iterator[BlindSpot]:
    idle = [each for each in activities.values() if not each.ran_a_command]
    if refused := sorted(name for each in idle for name in each.refused):
        problem = Activity.combined(idle).sandbox_problem
        yield BlindSpot(
            kind=Blindness.COMMANDS_REFUSED,
            detail=f"Every command of an arm's agent was refused: {named(refused)}.",
            fix=problem or f"Allow the programs that it needs {ALLOW_A_PROGRAM}.",
        )
    if missing := sorted(name for each in activities.values() for name in each.missing):
        yield BlindSpot(
            kind=Blindness.PROGRAM_MISSING,
            detail=f"The agent's commands could not find {named(missing)}.",
            fix="Install it under /usr, in the toolchain or in the task's image, which are all "
            "that the sandbox sees, and run again.",
        )


def of_subagents(activities: Activities) -> Iterator[BlindSpot]:
    if any(each.has_unseen_actions for each in activities.values()):
        yield BlindSpot(
            kind=Blindness.ACTIONS_UNSEEN,
            detail="The client started a subagent, and does not report that one's commands.",
            fix="Check the files that result, with hidden tests or assertions, and use no judge.",
        )


def of_outputs(activities: Activities) -> Iterator[BlindSpot]:
    if paths := sorted(path for each in activities.values() for path in each.unreadable_outputs):
        yield BlindSpot(
            kind=Blindness.UNREADABLE_OUTPUT,
            detail=f"The agent made {named(paths)}, which the judge was not shown in full.",
            fix="Its pair says why. Check it with hidden tests and no judge, choose a judge that "
            "takes images, or have the task ask for what matters as text.",
        )


def of_hidden_tests(scores: Scores) -> Iterator[BlindSpot]:
    """Tests that are broken look just like a skill that does nothing."""
    checks = (check for each in scores.outcomes for side in Side for check in each.checks[side])
    results = [check.credit for check in checks if check.is_of_hidden_tests]
    if results and not any(results):
        yield BlindSpot(
            kind=Blindness.TESTS_NEVER_PASSED,
            detail="No answer of either arm passed its hidden tests.",
            fix="Read their output. Mend the tests, or add tasks that can be done.",
        )


def of_an_unloaded_edit(activities: Activities) -> Iterator[BlindSpot]:
    if activities[Side.CANDIDATE].loaded_the_skill is False:
        yield BlindSpot(
            kind=Blindness.FILE_NOT_READ,
            detail="The client never loaded the new SKILL.md, so its instructions went untested.",
            fix="Mend its name and description, or add a task that it should be loaded for.",
        )


def of_failed_scripts(activities: Activities) -> Iterator[BlindSpot]:
    """A script that lacks a library here looks just like a skill that does nothing."""
    baseline, candidate = activities[Side.BASELINE], activities[Side.CANDIDATE]
    # Where the candidate ran its own version of a script, that attempt is the one that counts.
    given_up = _failed_scripts(baseline) - _paths_in_a_skill(candidate.scripts_tried)
    failed = sorted(_failed_scripts(candidate)) + [
        f"{path} (baseline)" for path in sorted(given_up)
    ]
    if failed:
        yield BlindSpot(
            kind=Blindness.SCRIPT_FAILED,
            detail=f"Every attempt to run {named(failed)} failed.",
            fix="A transcript shows why. Mend the script, allow its program, or install what it "
            "needs in the toolchain and run again.",
        )


def _failed_scripts(activity: Activity) -> set[str]:
    return _paths_in_a_skill(activity.scripts_tried - activity.scripts_run)


def _paths_in_a_skill(paths: Iterable[str]) -> set[str]:
    return {path.partition("/")[2] for path in paths}


def of_files(files: Sequence[ChangedFile], activities: Activities) -> Iterator[BlindSpot]:
    unused = [file for file in files if not file.was_exercised_in(activities[file.side])]
    fix = (
        "Add a task that needs it, and see that SKILL.md points to it. If nothing does, remove it."
    )
    if scripts := [str(file) for file in unused if file.is_script]:
        yield BlindSpot(
            kind=Blindness.SCRIPT_NOT_RUN, detail=f"No answer ran {named(scripts)}.", fix=fix
        )
    if others := [str(file) for file in unused if not file.is_script]:
        yield BlindSpot(
            kind=Blindness.FILE_NOT_READ,
            detail=f"No answer read {named(others)} to its end.",
            fix=fix,
        )


def of_unscored_tasks(scores: Scores) -> Iterator[BlindSpot]:
    if ids := [each.task.id for each in scores.tasks if not each.outcomes]:
        yield BlindSpot(
            kind=Blindness.UNSCORED_TASK,
            detail=f"No pair of {named(ids)} was scored.",
            fix="Mend what its row gives as the reason, and run again to buy what is missing.",
        )


def of_suspects(suspects: Sequence[TaskResult], fix: str) -> Iterator[BlindSpot]:
    if suspects:
        records = (f"{t.task.id} (lost {t.tally.lost} of {t.tally.pairs})" for t in suspects)
        yield BlindSpot(
            kind=Blindness.SUSPECT_TASK,
            detail=f"There are too few pairs to tell whether {named(records)} is broken.",
            fix=fix,
        )
