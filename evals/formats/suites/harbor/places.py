"""Tells where Harbor's tasks lie, and where each keeps its own skills."""

import posixpath
from collections.abc import Collection
from pathlib import Path

from evals.formats.files import layout

SETTINGS_FILE = "task.toml"
PROMPT_FILE = "instruction.md"
ENVIRONMENT = "environment"
OWN_SKILLS = f"{ENVIRONMENT}/skills"


def task_folders(paths: Collection[str]) -> list[str]:

    folders = layout.outermost_folders(paths, holding=SETTINGS_FILE)
    return [each for each in folders if posixpath.join(each, PROMPT_FILE) in paths]


def are_tasks(paths: Collection[str]) -> bool:
    """Say whether these files are tasks, and no skill or suite that has some beside it."""
    folders = task_folders(paths)
    skills = layout.outermost_folders(paths, holding="SKILL.md")
    has_a_skill = any(not layout.is_inside(f"{each}/", folders) for each in skills)
    return bool(folders) and not has_a_skill


def holds_tasks(folder: Path) -> bool:
    tasks = (folder, *(each for each in folder.iterdir() if each.is_dir()))
    return any(
        (each / SETTINGS_FILE).is_file() and (each / PROMPT_FILE).is_file() for each in tasks
    )
