"""Chooses the tasks of a suite that a run takes."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from evals.plans.blind_spots import named
from evals.plans.options import OptionError, Options
from judges.tasks import Task


def targeted(tasks: Sequence[Task], targets: set[str | None]) -> tuple[Task, ...]:
    if chosen := tuple(t for t in tasks if t.skill_target is None or t.skill_target in targets):
        return chosen
    targets_named = ", ".join(sorted({str(task.skill_target) for task in tasks}))
    raise OptionError(
        "skill_target",
        f"No task is for this skill: the suite's skillTarget values are {targets_named}. "
        "Name one of them as the skill target, or correct them in the suite.",
    )


def asked_for(tasks: Sequence[Task], options: Options, *, is_one_of_many: bool) -> tuple[Task, ...]:
    """A task is taken if any id or tag matches. In a batch, each need match only in some suite."""
    if not (options.task or options.tag):
        return tuple(tasks)
    found = {
        ("task", glob): [t.id for t in tasks if t.id == glob or fnmatchcase(t.id, glob)]
        for glob in options.task
    } | {("tag", tag): [t.id for t in tasks if tag in t.tags] for tag in options.tag}
    ids = {each for matched in found.values() for each in matched}
    for (field, asked), matched in found.items():
        if not matched and not (is_one_of_many and ids):
            known = [t.id for t in tasks] if field == "task" else [g for t in tasks for g in t.tags]
            has = f"Its {field}s are {named(known)}" if known else "No task has `tags`"
            raise OptionError(field, f"The suite has no {field} {asked!r}. {has}.")
    return tuple(task for task in tasks if task.id in ids)
