"""Tells which files are the skill, which are a suite, and which hold answers."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

SKILL_FOLDERS = ("references", "scripts", "assets")
# These are in order of preference.
SUITE_FILES = (
    "tasks.yaml",
    "tasks.yml",
    "tasks.json",
    "evals/evals.json",
    "evals.json",
    "evals/tasks.yaml",
    "evals.yaml",
)
CONFIG_FILE = "skilleval.config.json"
PROMPTFOO_FILE = re.compile(r"(^|/)promptfooconfig[^/]*$")
TASK_FILES = ("task.md", "criteria.json")

# A file has a mark when all the mark's keys occur in it. The file is searched and not parsed,
# because a broken suite holds answers too.
_SUITE_MARKS = (
    ("tasks", "prompt|turns"),
    ("prompt", "assertions|expectations|expected_output"),
    ("scenarios", "prompt", "rubric|assertions"),
    ("question", "ground_truth", "expected_behavior"),
)
_TRIGGER_MARKS = (("query", "should_trigger"), ("should_(?:not_)?trigger_prompts",))
_OTHER_TOOLS_MARKS = (
    ("dimensions|checklist", "max_score"),
    # These are waza's suites and tasks, then Vally's suites, then promptfoo's.
    ("skill", "tasks", "config|graders|metrics"),
    ("inputs", "prompt", "graders|expected"),
    ("stimuli", "prompt|turns", "graders"),
    ("providers|prompts|vars", "assert"),
)
_OTHER_ANSWER_MARKS = (
    *_TRIGGER_MARKS,
    *_OTHER_TOOLS_MARKS,
    ("taskId", "avgDiff"),
    # These are skill-creator's gradings and benchmarks.
    ("expectations|assertion_results", "passed", "evidence"),
    ("run_summary", "with_skill"),
)
# This is where skill-creator keeps each evaluation's answers and their grades.
_RESULTS = re.compile(
    r"((?:[^/]+/)*?[^/]*workspace)/(?:iteration-\d+|skill-snapshot)/"
    r"|((?:[^/]+/)*?iteration-\d+)/[^/]+/(?:with|without|old|new)_skill/"
)


def files_under(files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
    prefix = f"{folder}/" if folder else ""
    return {path[len(prefix) :]: data for path, data in files.items() if path.startswith(prefix)}


def find(files: Iterable[str], name: str) -> str | None:
    """Find the path that is `name` in any letter case, preferring an exact match."""
    matches = sorted(path for path in files if path.lower() == name.lower())
    return name if name in matches else next(iter(matches), None)


def is_inside(path: str, folders: Iterable[str]) -> bool:
    return any(path.startswith(f"{folder}/") or not folder for folder in folders)


def outermost_folders(files: Iterable[str], holding: str) -> list[str]:
    """Give the folders that hold a file of this name and lie in no other such folder."""
    places = (posixpath.split(path) for path in files)
    folders = {folder for folder, name in places if name.lower() == holding.lower()}
    if "" in folders:
        return [""]
    return sorted(
        folder for folder in folders if folders.isdisjoint(map(str, PurePosixPath(folder).parents))
    )


def suite_files(files: Mapping[str, bytes]) -> list[str]:
    """Find the suite files that have one of the usual names, in order of preference."""
    return [path for name in SUITE_FILES if (path := find(files, name))]


def suite_file(files: Mapping[str, bytes]) -> str | None:
    return next(iter(suite_files(files)), None)


def looks_like_suite(path: str, data: bytes) -> bool:
    return _has_marks(path, data, _SUITE_MARKS)


def looks_like_any_tools_suite(path: str, data: bytes) -> bool:
    return _has_marks(path, data, (*_SUITE_MARKS, *_OTHER_TOOLS_MARKS))


def looks_like_trigger_set(path: str, data: bytes) -> bool:
    return _has_marks(path, data, _TRIGGER_MARKS)


def is_usual_answer_key(path: str) -> bool:
    is_config = posixpath.basename(path).lower() == CONFIG_FILE
    return is_config or path.lower().startswith("evals/") or path.lower() in SUITE_FILES


def results_folders(paths: Iterable[str]) -> list[str]:
    return sorted({match[1] or match[2] for path in paths if (match := _RESULTS.match(path))})


def stray_answer_keys(files: Mapping[str, bytes]) -> set[str]:
    """Find the suites, trigger sets, task folders, reports and gradings, wherever they lie."""
    marks = _SUITE_MARKS + _OTHER_ANSWER_MARKS
    keys = {path for path, data in files.items() if _has_marks(path, data, marks)}
    prompts = {path.lower() for path in files if posixpath.basename(path).lower() == "task.md"}
    task_folders = [
        folder
        for folder in outermost_folders((path for path in files if "/" in path), "criteria.json")
        if f"{folder.lower()}/task.md" in prompts
    ]
    return keys | {path for path in files if is_inside(path, task_folders)}


def _has_marks(path: str, data: bytes, marks: Iterable[tuple[str, ...]]) -> bool:
    if not re.search(r"\.(ya?ml|json)\b", posixpath.basename(path).lower()):
        return False
    return any(
        all(re.search(rf"""(?:{keys})["']? ?:""".encode(), data) for keys in mark) for mark in marks
    )
