"""These blind spots of a comparison follow from its skills and runners, so they cost nothing."""

from collections.abc import Iterable, Iterator, Sequence

from evals.formats.skills import hosts
from evals.formats.skills.skill import Skill
from evals.formats.suites.harbor.own_skills import holds_skills_of_tasks, skills_for
from evals.formats.suites.harbor.places import OWN_SKILLS
from evals.kinds.comparison.blind_spots.changed_files import ChangedFile
from evals.kinds.comparison.planning.wanted_files import asks_for_a_document, asks_for_a_file
from evals.kinds.comparison.planning.wanted_programs import interpreters_of, programs_in
from evals.plans.blind_spots import Blindness, BlindSpot, Remedy, named
from evals.plans.permissions import to_run
from evals.runners.interface import Runner
from judges.tasks import Task

ALLOW_A_PROGRAM = "with --allow, in skill-bench.json or in a server's rules"
_OVERRULED = ("allowed-tools", "model")


def how_to_run(programs: Iterable[str], *, is_chat: bool) -> tuple[str, Remedy]:
    """Give the fix for commands that cannot run, in words and as data."""
    permissions = to_run(programs)
    which = named(each.name for each in permissions) or "the programs that it needs"
    allow = "Use --runner agent, and allow" if is_chat else "Allow"
    remedy = Remedy(runner="agent" if is_chat else None, permissions=permissions)
    return f"{allow} {which} {ALLOW_A_PROGRAM}.", remedy


def can_be_exercised(file: ChangedFile, runners: Sequence[Runner]) -> bool:
    if any(runner.may_run_commands for runner in runners):
        return True
    is_offered = not all(runner.pastes_files for runner in runners) or is_pasted(file, runners)
    return is_offered and file.is_text and not file.is_script


def is_pasted(file: ChangedFile, runners: Sequence[Runner]) -> bool:
    pasting = (runner for runner in runners if runner.pastes_files)
    return any(file.path in runner.arms[file.side].files_given for runner in pasting)


def of_files(files: Sequence[ChangedFile], runners: Sequence[Runner]) -> Iterator[BlindSpot]:
    unreachable = [file for file in files if not can_be_exercised(file, runners)]
    with_commands, remedy = how_to_run(
        interpreters_of(file.path for file in unreachable if file.is_script),
        is_chat=not any(each.has_a_workspace for each in runners),
    )
    if scripts := [str(file) for file in unreachable if file.is_script]:
        yield BlindSpot(
            kind=Blindness.SCRIPT_NOT_RUN,
            detail=f"The model may run no command, so nothing runs {named(scripts)}.",
            fix=with_commands,
            remedy=remedy,
        )
    others = [file for file in unreachable if not file.is_script]
    if texts := [str(file) for file in others if file.is_text]:
        yield BlindSpot(
            kind=Blindness.FILE_NOT_READ,
            detail=f"The model is not given {named(texts)}.",
            fix="This provider gets only the files that SKILL.md names, as far as they fit. Name "
            "them there, or use a provider that can be given tools.",
        )
    if binaries := [str(file) for file in others if not file.is_text]:
        yield BlindSpot(
            kind=Blindness.FILE_NOT_READ,
            detail=f"The model can read only text, and so cannot use {named(binaries)}.",
            fix=with_commands,
            remedy=remedy,
        )


def is_listed_otherwise(candidate: Skill, baseline: Skill, *, is_an_edit: bool) -> bool:
    """A host lists the name too, but two rival skills are bound to differ in that."""
    return baseline.listing != candidate.listing or (is_an_edit and baseline.name != candidate.name)


def of_listing(
    candidate: Skill, baseline: Skill | None, *, is_an_edit: bool
) -> Iterator[BlindSpot]:
    if baseline and is_listed_otherwise(candidate, baseline, is_an_edit=is_an_edit):
        yield BlindSpot(
            kind=Blindness.DESCRIPTION_UNTESTED,
            detail="The name or description that a host lists for the skill has changed, and "
            "nothing tests whether a model still loads it.",
            fix="Give it a trigger set with at least two queries that should load it, and test the "
            "change with `skilleval run FOLDER --changed-since REF`.",
        )


def of_host_features(candidate: Skill, baseline: Skill | None) -> Iterator[BlindSpot]:
    fix = "Try it in the host itself."
    if baseline:
        old, new = (hosts.behaviour_settings(each.frontmatter) for each in (baseline, candidate))
        if keys := [key for key in old | new if old.get(key) != new.get(key)]:
            detail = f"The frontmatter's {named(keys)} changed, which only a host acts on."
            yield BlindSpot(kind=Blindness.HOST_FEATURE, detail=detail, fix=fix)
    before = hosts.injected_commands(baseline.body) if baseline else set()
    if hosts.injected_commands(candidate.body) != before:
        detail = "A host puts the output of the skill's !`commands` in its text. No runner does."
        yield BlindSpot(kind=Blindness.HOST_FEATURE, detail=detail, fix=fix)


def of_client_settings(candidate: Skill, baseline: Skill | None) -> Iterator[BlindSpot]:
    """A real client acts on a skill's settings, except for these."""
    before = (baseline or candidate).frontmatter
    if keys := [key for key in _OVERRULED if before.get(key) != candidate.frontmatter.get(key)]:
        yield BlindSpot(
            kind=Blindness.HOST_FEATURE,
            detail=f"The frontmatter's {named(keys)} changed. Here a client asks for no "
            "permission, and has one model.",
            fix="Try it in your own client.",
        )


def of_workspaces(tasks: Sequence[Task], runners: Sequence[Runner]) -> Iterator[BlindSpot]:
    by_task = {task_id: runner for runner in runners for task_id in runner.task_ids}
    chats = [task for task in tasks if not by_task[task.id].has_a_workspace]
    if ids := [task.id for task in chats if task.works_on_files or asks_for_a_file(task)]:
        yield BlindSpot(
            kind=Blindness.NO_WORKSPACE,
            detail=f"The chat runner makes no file and runs no command, as {named(ids)} may need.",
            fix="Use --runner agent.",
            remedy=Remedy(runner="agent"),
        )
    agents = (task for task in tasks if by_task[task.id].has_a_workspace)
    idle = [task for task in agents if not by_task[task.id].may_run_commands]
    if stuck := [task for task in idle if _needs_a_program(task)]:
        ids = [task.id for task in stuck]
        fix, remedy = how_to_run(programs_in(task.prompt for task in stuck), is_chat=False)
        yield BlindSpot(
            kind=Blindness.COMMANDS_REFUSED,
            detail=f"The agent may run no command, and {named(ids)} cannot be done without one.",
            fix=fix,
            remedy=remedy,
        )


def _needs_a_program(task: Task) -> bool:
    """A mock command needs nobody's leave."""
    return bool(task.assertions.ran and not task.mocks.commands) or asks_for_a_document(task)


def of_checks(tasks: Sequence[Task]) -> Iterator[BlindSpot]:
    tasks_by_check: dict[str, list[str]] = {}
    for task in tasks:
        for check in task.not_honoured:
            tasks_by_check.setdefault(check, []).append(task.id)
    if unmade := [f"{check} (in {named(ids)})" for check, ids in tasks_by_check.items()]:
        yield BlindSpot(
            kind=Blindness.CHECK_NOT_MADE,
            detail=f"The suite asks for what skilleval cannot do: {named(unmade)}.",
            fix="Say it with an assertion, an expectation or hidden tests, or remove it.",
        )


def of_a_missing_sandbox(
    tasks: Sequence[Task], runners: Sequence[Runner], why: str
) -> Iterator[BlindSpot]:
    """A task that has an image of its own needs no other sandbox for its commands."""
    ids = {task.id for task in tasks if not task.environment}
    if any(runner.may_run_commands and runner.task_ids & ids for runner in runners):
        detail = "Without a sandbox, the agent's commands are refused."
        yield BlindSpot(kind=Blindness.COMMANDS_REFUSED, detail=detail, fix=why)
    if tested := [task.id for task in tasks if task.verify and task.id in ids]:
        detail = f"Without a sandbox, the hidden tests of {named(tested)} cannot run."
        yield BlindSpot(kind=Blindness.UNSCORED_TASK, detail=detail, fix=why)


def of_tasks_without_skills(tasks: Sequence[Task], candidate: Skill) -> Iterator[BlindSpot]:
    if not holds_skills_of_tasks(candidate):
        return
    if ids := [task.id for task in tasks if not skills_for(task.id, candidate)]:
        yield BlindSpot(
            kind=Blindness.FILE_NOT_READ,
            detail=f"There is no skill in {named(ids)}, so the candidate has none there. That "
            "draws the effect towards 0.",
            fix=f"Put one in {OWN_SKILLS}, or run a folder without such tasks.",
        )


def of_refused_tasks(refused: Sequence[str]) -> Iterator[BlindSpot]:
    if refused:
        yield BlindSpot(
            kind=Blindness.UNSCORED_TASK,
            detail=f"The run leaves out {named(refused)}.",
            fix="Mend or remove such tasks. `skilleval validate` says what is wrong with each.",
        )
