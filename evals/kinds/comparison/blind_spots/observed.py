"""These blind spots of a comparison show only in its answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evals.evidence.denials import MAKING_A_REMOTE
from evals.kinds.comparison.blind_spots.changed_files import ChangedFile
from evals.kinds.comparison.blind_spots.foreseen import how_to_run
from evals.numbers import counted
from evals.plans.blind_spots import Blindness, BlindSpot, Remedy, named
from evals.plans.permissions import to_reach
from evals.plans.results import FailureCode, ServedModels
from evals.plans.scores import Scores, TaskResult
from evals.providers.registry import display_name
from evals.runners.interface import Runner
from evals.runners.limits import output_limit
from evals.workspace.network.hosts import how_to_allow
from judges.calibration import Frequency, cannot_tell
from judges.pairs import Activity, Side
from judges.verdicts import Verdict

Activities = Mapping[Side, Activity]
MOST_FLAGS = 10


def activities_of(scores: Scores) -> Activities:
    outcomes = scores.outcomes
    return {
        side: Activity.combined([o.activities[side] for o in outcomes if side in o.activities])
        for side in Side
    }


def of_cut_offs(scores: Scores, max_tokens: int) -> Iterator[BlindSpot]:
    codes = ({each.code for each in pair.failures} for t in scores.tasks for pair in t.unscored)
    if count := sum(FailureCode.NEVER_BEGAN in each for each in codes):
        yield BlindSpot(
            kind=Blindness.CUT_OFF,
            detail=f"In {counted(count, 'pair')} an answer used all its {max_tokens:,} tokens "
            "before any text, as a model that thinks may.",
            fix="Raise --max-tokens, or lower --effort.",
            remedy=Remedy(max_tokens=2 * max_tokens),
        )


def of_a_loss_at_the_limit(scores: Scores, max_tokens: int) -> Iterator[BlindSpot]:
    """A skill may ramble, so the verdict stands. Yet the limit was the run's choice."""
    alone = [each for each in scores.outcomes if each.cut_off == (Side.CANDIDATE,)]
    limits = {output_limit(max_tokens), output_limit(max_tokens, is_one_of_several_replies=True)}
    lost = sum(each.score < 0 and not limits.isdisjoint(each.limits_met) for each in alone)
    if lost and scores.verdict is Verdict.HURTS:
        yield BlindSpot(
            kind=Blindness.CUT_OFF,
            detail=f"In {counted(lost, 'comparison')} that it lost, only its own answer was cut "
            f"off, at {output_limit(max_tokens)}. It may do better with more room.",
            fix="Raise --max-tokens.",
            remedy=Remedy(max_tokens=2 * max_tokens),
        )


def of_unlike_models(served: ServedModels, model: str) -> Iterator[BlindSpot]:
    """One arm's answers may be reused from before the provider put another model behind a name."""
    if served.baseline and served.candidate and served.baseline != served.candidate:
        yield BlindSpot(
            kind=Blindness.MODEL_CHANGED,
            detail=f"Under the name {display_name(model)}, {named(served.baseline)} gave the "
            f"baseline's answers and {named(served.candidate)} the candidate's.",
            fix="Run it again with --fresh, or name one version of the model.",
            remedy=Remedy(fresh=True),
        )


def of_blanks(scores: Scores) -> Iterator[BlindSpot]:
    if scores.outcomes and all(outcome.is_blank for outcome in scores.outcomes):
        yield BlindSpot(
            kind=Blindness.EMPTY_ANSWERS,
            detail="Every answer on both sides is empty, so there was nothing to compare.",
            fix="Check that this model answers these tasks at all, or choose another.",
        )


def of_commands(activities: Activities, runners: Sequence[Runner]) -> Iterator[BlindSpot]:
    idle = [each for each in activities.values() if not each.ran_a_command]
    refused = sorted(name for each in idle for name in each.refused)
    needed = sorted(name for each in activities.values() for name in each.refused_though_needed)
    if refused or needed:
        problem = Activity.combined(idle).sandbox_problem
        is_chat = not any(each.has_a_workspace for each in runners)
        fix, remedy = how_to_run([*refused, *needed], is_chat=is_chat)
        yield BlindSpot(
            kind=Blindness.COMMANDS_REFUSED,
            detail=f"On at least one side, every command was refused: {named(refused)}."
            if refused
            else f"The agent was refused {named(needed)}, which its skill asks for.",
            fix=problem or fix,
            remedy=None if problem else remedy,
        )
    if missing := sorted(name for each in activities.values() for name in each.missing):
        yield BlindSpot(
            kind=Blindness.PROGRAM_MISSING,
            detail=f"The agent's commands could not find {named(missing)}.",
            fix="Install it under /usr, in the toolchain or in the task's image, which are all "
            "that the sandbox sees, and run again.",
        )


def of_libraries(activities: Activities) -> Iterator[BlindSpot]:
    if missing := sorted(name for each in activities.values() for name in each.missing_libraries):
        yield BlindSpot(
            kind=Blindness.LIBRARY_MISSING,
            detail=f"The work needed {named(missing)}, which the sandbox lacks.",
            fix="Install it in the toolchain or in the task's image, or correct its name in the "
            "skill, and run again.",
        )


def of_hosts(both: Activity) -> Iterator[BlindSpot]:
    if hosts := sorted(both.refused_hosts):
        yield BlindSpot(
            kind=Blindness.HOST_REFUSED,
            detail=f"The work was refused {named(hosts)}.",
            fix=how_to_allow(hosts[:MOST_FLAGS]),
            remedy=Remedy(permissions=to_reach(hosts[:MOST_FLAGS])),
        )


def of_a_missing_remote(both: Activity) -> Iterator[BlindSpot]:
    if calls := sorted(both.calls_without_a_remote):
        yield BlindSpot(
            kind=Blindness.REMOTE_MISSING,
            detail=f"The repository has no remote, so this failed: {named(calls)}.",
            fix="To make one, end the task's set-up with these commands:",
            yaml=MAKING_A_REMOTE,
        )


def of_losses_between_commands(both: Activity) -> Iterator[BlindSpot]:
    if lost := sorted(both.lost_between_commands):
        yield BlindSpot(
            kind=Blindness.LOST_BETWEEN_COMMANDS,
            detail=f"A command needed {named(lost)} from an earlier one. Between its commands, "
            "the agent keeps only the workspace.",
            fix="Use --runner claude-code. It keeps /tmp and background processes.",
            remedy=Remedy(runner="claude-code"),
        )


def of_a_leak(scores: Scores) -> Iterator[BlindSpot]:
    def has_leaked(task: TaskResult) -> bool:
        seen = (each.activities.get(Side.BASELINE) for each in task.outcomes)
        return any(each and each.saw_the_candidate for each in seen)

    if ids := [each.task.id for each in scores.tasks if has_leaked(each)]:
        yield BlindSpot(
            kind=Blindness.SKILL_LEAKED,
            detail=f"The baseline found the candidate's text in the project of {named(ids)}. That "
            "draws the effect towards 0.",
            fix="Start from a commit that lacks that text, or remove its copy in `setup`.",
        )


def of_a_judge_that_cannot_tell(scores: Scores) -> Iterator[BlindSpot]:
    """Its choices cancel out as ties, which cannot make a difference seem to be there."""
    same_position = Frequency.of(each.by_position for each in scores.outcomes)
    first_won = Frequency.of(each.first_won for each in scores.outcomes)
    if scores.verdict not in (Verdict.HELPS, Verdict.HURTS) and cannot_tell(
        same_position, first_won
    ):
        yield BlindSpot(
            kind=Blindness.JUDGE_CANNOT_TELL,
            detail="In most pairs the judge went by the order of the answers, so it may have "
            "missed any difference between them.",
            fix="Choose a stronger judge, or give the tasks assertions or hidden tests.",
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
            detail=f"An answer made {named(paths)}, which the judge was not shown in full.",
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
            detail="No answer on either side passed its hidden tests.",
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
            detail=f"No attempt to run {named(failed)} ended without an error.",
            fix="A transcript shows why. Mend the script, allow its program, or install what it "
            "needs in the toolchain. If its exit code reports a finding, add a task in which it "
            "finds nothing.",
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


def of_suspects(
    suspects: Sequence[TaskResult], fix: str, remedy: Remedy | None
) -> Iterator[BlindSpot]:
    if suspects:
        records = map(_record_of, suspects)
        yield BlindSpot(
            kind=Blindness.SUSPECT_TASK,
            detail=f"The run could not settle whether {named(records)} is broken.",
            fix=fix,
            remedy=remedy,
        )


def _record_of(result: TaskResult) -> str:
    spoilt = f", and {result.spoilt_pairs} more unscored" if result.spoilt_pairs else ""
    return f"{result.task.id} (lost {result.tally.lost} of {result.tally.pairs}{spoilt})"
