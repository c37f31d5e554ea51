"""Reads folders of task.md, criteria.json and starting files as tasks."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import FETCH_LFS, is_lfs_pointer, read_text
from evals.formats.findings import Finding, Findings, input_error
from evals.formats.limits import MAX_NAME_CHARS
from evals.formats.suites.graded.criteria_file import read_rubric
from evals.formats.suites.graded.scenario_file import read_start
from evals.formats.suites.other_tools import places
from evals.formats.syntax.json_document import parse_json
from judges.tasks import Task, Turn


@dataclass
class TaskFolders:
    """A reader of a folder for each task gives this."""

    # This is the name of the file that holds a task's prompt.
    prompt_file: str
    # These are the tasks' folders in the bundle.
    folders: list[str]
    tasks: list[Task] = field(default_factory=list)
    # Each task's files are in a folder that is named by its id.
    files: dict[str, bytes] = field(default_factory=dict)


def has_task_folders(paths: Collection[str]) -> bool:
    names = {posixpath.basename(path).lower() for path in paths}
    # In another tool's suite, a task.md alone is a fixture or a grader.
    is_another_tools = places.EVAL_FILE in names or places.case_folders(paths)
    return "criteria.json" in names or ("task.md" in names and not is_another_tools)


def read_task_folders(bundle: Bundle, findings: Findings) -> TaskFolders:
    folders = _by_folder(bundle, findings)
    read = TaskFolders("task.md", list(folders))
    for task_id, folder in zip(task_ids(list(folders), bundle.name), folders.values(), strict=True):
        if task := findings.attempt(f"task {task_id}", partial(_task, task_id, folder, findings)):
            read.tasks.append(task)
        read.files |= {f"{task_id}/{path}": data for path, data in folder.files.items()}
    return read


def refuse_lfs_pointers(folder: Bundle, paths: Iterable[str]) -> None:
    for path in paths:
        if is_lfs_pointer(folder.files[path]):
            problem = "this is a Git LFS pointer in place of the file"
            raise input_error(folder.label(path), problem, FETCH_LFS)


def _by_folder(bundle: Bundle, findings: Findings) -> dict[str, Bundle]:
    contents: dict[str, dict[str, bytes]] = {
        folder: {} for folder in layout.outermost_folders(bundle.files, holding="criteria.json")
    }
    for path, data in sorted(bundle.files.items()):
        parents = ("", *map(str, PurePosixPath(path).parents))
        folder = next((parent for parent in parents if parent in contents), None)
        if folder is not None:
            contents[folder][path[len(folder) :].removeprefix("/")] = data
        elif posixpath.basename(path).lower() == "task.md":
            problem = "there is no criteria.json beside this task"
            fault = Finding(bundle.label(path), None, problem, "Add one, or remove the task")
            findings.leave_out(f"the task in {posixpath.dirname(path) or '.'}", [fault])
    return {
        folder: replace(
            bundle, files=files, origin=bundle.label(folder) if folder else bundle.origin
        )
        for folder, files in contents.items()
    }


def task_ids(folders: list[str], bundle_name: str) -> list[str]:
    """Name tasks by their folders or, if two are alike, by the part of the paths that differs."""
    names = [posixpath.basename(folder) or bundle_name or "task" for folder in folders]
    if len(set(names)) == len(names):
        return names
    shared = posixpath.commonpath(folders)
    return [folder[len(shared) :].removeprefix("/") for folder in folders]


def _task(task_id: str, folder: Bundle, findings: Findings) -> Task:
    prompt_file, criteria_file = (layout.find(folder.files, name) for name in layout.TASK_FILES)
    label = folder.label(criteria_file or "")
    if not prompt_file or not criteria_file:
        raise input_error(
            label, "there is no task.md beside this file", "Add one, or give both files"
        )
    if len(task_id) > MAX_NAME_CHARS:
        problem = f"the folder's name has more than {MAX_NAME_CHARS} characters"
        raise input_error(label, problem, "Shorten it")
    criteria = parse_json(read_text(folder.files[criteria_file], label), label, findings)
    rubric = read_rubric(criteria)
    prompt = read_text(folder.files[prompt_file], folder.label(prompt_file)).strip()
    if not prompt:
        raise input_error(folder.label(prompt_file), "the file is empty", "Describe the task in it")
    start = read_start(folder, findings, has_a_persona="criteria" in criteria.keys_at(()))
    refuse_lfs_pointers(folder, start.files.values())
    return Task(
        id=task_id,
        turns=(Turn(role="user", content=prompt),),
        rubric=rubric,
        files={path: f"{task_id}/{own}" for path, own in start.files.items()},
        setup=tuple(start.setup),
        repository=start.repository,
        user=start.user,
        not_honoured=tuple(start.not_honoured),
    )
