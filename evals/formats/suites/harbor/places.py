"""Tells where Harbor's tasks lie, and where each keeps its own skills."""

import posixpath
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path, PurePosixPath

from evals.formats.files import layout

SETTINGS_FILE = "task.toml"
PROMPT_FILE = "instruction.md"
# SkillsBench's newer form has the settings and the prompt in this one file.
TASK_FILE = "task.md"
ENVIRONMENT = "environment"
DOCKERFILE = f"{ENVIRONMENT}/Dockerfile"
OWN_SKILLS = f"{ENVIRONMENT}/skills"
# Of each of these, the first that a task has is used.
TESTS = ("verifier/test.sh", "tests/test.sh")
SOLUTIONS = ("oracle/solve.sh", "solution/solve.sh")
# This stands for the files of a task that was too large to read, and says why.
UNREAD_FILE = "too-large.skilleval"


def task_folders(paths: Collection[str]) -> list[str]:
    """Give those that lie in no other."""
    known = set(paths)
    marks = (SETTINGS_FILE, TASK_FILE, UNREAD_FILE)
    marked = {folder for folder, name in map(posixpath.split, known) if name in marks}

    def has(folder: str, name: str) -> bool:
        return posixpath.join(folder, name) in known

    found = {folder for folder in marked if _is_a_task(partial(has, folder))}
    if "" in found:
        return [""]
    return sorted(at for at in found if found.isdisjoint(map(str, PurePosixPath(at).parents)))


def are_tasks(paths: Collection[str]) -> bool:
    """Say whether these files are tasks, and no skill or suite that has some beside it."""
    folders = task_folders(paths)
    skills = layout.outermost_folders(paths, holding="SKILL.md")
    has_a_skill = any(not layout.is_inside(f"{each}/", folders) for each in skills)
    return bool(folders) and not has_a_skill


def is_a_task(folder: Path) -> bool:
    return _is_a_task(lambda name: (folder / name).is_file())


def holds_tasks(folder: Path) -> bool:
    return any(map(is_a_task, (folder, *folder.iterdir())))


def _is_a_task(has: Callable[[str], bool]) -> bool:
    """Other tools have a task.md too, with a criteria.json."""
    has_parts = any(map(has, (DOCKERFILE, *TESTS, *SOLUTIONS)))
    if has(SETTINGS_FILE):
        return has_parts or has(PROMPT_FILE)
    return has(UNREAD_FILE) or (has(TASK_FILE) and has_parts and not has("criteria.json"))
