"""Each of Harbor's tasks brings its own skills. They are stored and sent as one skill.

That skill is never shown to a model: a task's arm gets only the skills in that task's folder of it.
"""

from collections.abc import Iterator
from dataclasses import replace

import yaml

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Findings, InputError, input_error
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.suites.harbor.places import OWN_SKILLS, are_tasks
from evals.formats.suites.harbor.tasks import by_id

_MARK = {"holds": "the skills of each task"}
_BODY = "Each folder here is named after a task, and holds the skills that the task is run with."


def has_own_skills(bundle: Bundle) -> bool:
    tasks = by_id(bundle).values() if are_tasks(bundle.files) else ()
    return any(_skill_folders(task.folder(OWN_SKILLS).files) for task in tasks)


def skills_of_tasks(bundle: Bundle) -> Bundle:
    files: dict[str, bytes] = {}
    findings = Findings()
    for task_id, task in by_id(bundle).items():
        # They are read now, so that a fault is reported at the user's own path.
        try:
            files |= dict(_files_of(task_id, task.folder(OWN_SKILLS)))
        except InputError as unreadable:
            findings.errors += unreadable.errors
    if not files:
        findings.settle()
        problem = f"no task here has skills in {OWN_SKILLS}"
        raise input_error(bundle.label(), problem, "Name the skill to measure, with --skill")
    fix = "Until then the task has no skill"
    warnings = tuple(replace(e, fix=f"{e.fix.removesuffix('.')}. {fix}") for e in findings.errors)
    name = bundle.name or "tasks"
    fields = {"name": name, "description": f"The skills of {name}.", "metadata": _MARK}
    text = f"---\n{yaml.safe_dump(fields)}---\n{_BODY}\n"
    return Bundle({"SKILL.md": text.encode(), **files}, name, bundle.origin, warnings=warnings)


def _files_of(task_id: str, own: Bundle) -> Iterator[tuple[str, bytes]]:
    for folder in _skill_folders(own.files):
        for path, data in read_skill(own.folder(folder)).files.items():
            yield f"{task_id}/{folder}/{path}", data


def read_candidate(bundle: Bundle) -> Skill:
    """Read a skill, or else the skills that Harbor's tasks bring."""
    return read_skill(skills_of_tasks(bundle) if are_tasks(bundle.files) else bundle)


def holds_skills_of_tasks(skill: Skill) -> bool:
    return skill.frontmatter.get("metadata") == _MARK


def skills_for(task_id: str, collection: Skill) -> list[Skill]:
    """Each is named after its folder, by which the task and its image know it."""
    own = Bundle(collection.files).folder(task_id)
    return [replace(read_skill(own.folder(each)), name=each) for each in _skill_folders(own.files)]


def _skill_folders(files: dict[str, bytes]) -> list[str]:
    folders = layout.outermost_folders((path for path in files if "/" in path), holding="SKILL.md")
    return [folder for folder in folders if "/" not in folder]
