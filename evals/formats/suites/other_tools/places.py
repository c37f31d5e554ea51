"""Tells, from names and marks alone, where other tools keep their suites."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain

from evals.formats.files import layout
from evals.formats.files.intake import leaves_its_folder, tidy_path
from evals.formats.files.text import as_text

EVAL_FILE = "eval.yaml"
CASE_FILES = ("prompt.md", "case.yaml")
# Earlier results quote the graders, and mocks hold what a tool would answer.
BESIDE_CASES = ("results", "mocks")
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
# From a folder above a skill, its eval.yaml may be in one of these. {} is the skill.
TEST_FOLDERS = ("tests/{}", "tests/*/{}", "tests/{}/eval", "tests/{}/evals", "evals/*/{}")

ANY_EVAL_FILE = r"[^/]*eval\.ya?ml"
_STIMULI = re.compile(rb"""(?m)^(\xef\xbb\xbf)?["']?stimuli["']? *:""")
_OWN_EVAL_FILES = (f"evals/{EVAL_FILE}", f"tests/{EVAL_FILE}", EVAL_FILE)
# These are waza's, where its eval.yaml shares a folder with other things.
_WAZAS_FOLDERS = ("tasks", "fixtures", "graders", "snapshots")
_LIST_OF_TASKS = re.compile(r"""(?m)^ {0,4}["']?(scenarios|stimuli|tasks|tasks_from)["']? *:""")


def is_eval_file(data: bytes) -> bool:
    """A file that is not text counts, so that its encoding is reported."""
    text = as_text(data)
    return text is None or bool(_LIST_OF_TASKS.search(text))


def own_eval_file(files: Mapping[str, bytes]) -> str | None:
    found = (path for name in _OWN_EVAL_FILES if (path := layout.find(files, name)))
    homes = (posixpath.dirname(name) for name in _OWN_EVAL_FILES)
    others = (
        posixpath.join(h, name) for h in homes for name in vally_files(layout.files_under(files, h))
    )
    return next((path for path in chain(found, others) if is_eval_file(files[path])), None)


def vally_files(files: Mapping[str, bytes]) -> list[str]:
    """Give Vally's suites at the top of these files, such as eval.yaml and routing.eval.yaml."""
    named = (path for path in files if re.fullmatch(ANY_EVAL_FILE, path))
    return sorted(path for path in named if _STIMULI.search(files[path]))


def eval_files_of(skill_folder: str, paths: Iterable[str]) -> list[str]:
    """Find the eval.yaml files that lie in a folder which is named after the skill's."""
    return sorted(path for path in paths if skill_folder_of(path) == skill_folder)


def skill_folder_of(path: str) -> str | None:
    """Give the name of the skill's folder that an eval.yaml at this path would be for."""
    match = re.search(rf"/([^/]+?)(?:/evals?)?/{ANY_EVAL_FILE}$", path)
    return match and match[1]


def suite_folders(files: Mapping[str, bytes]) -> list[str]:
    """Give the folders of a skill that belong to another tool's suite."""
    cases = case_folders(files)
    homes = {posixpath.dirname(case) for case in cases}
    folders = cases + [posixpath.join(home, name) for home in homes for name in BESIDE_CASES]
    for path, data in files.items():
        home, name = posixpath.split(path)
        if re.fullmatch(ANY_EVAL_FILE, name.lower()) and is_eval_file(data):
            is_usual = home and f"{home.lower()}/{EVAL_FILE}" in _OWN_EVAL_FILES
            folders += [home] if is_usual else [posixpath.join(home, f) for f in _WAZAS_FOLDERS]
    return [folder for folder in folders if folder]


def case_folders(paths: Collection[str]) -> list[str]:
    """Find the cases of `claude plugin eval`. A prompt.md alone is too common a name to be one."""
    graded = {path.rpartition("graders/")[0] for path in paths if "graders/" in path}
    marks = [
        f"{posixpath.dirname(path)}/case".removeprefix("/")
        for path in paths
        if posixpath.basename(path) == "case.yaml"
        or (posixpath.basename(path) == "prompt.md" and path.removesuffix("prompt.md") in graded)
    ]
    return layout.outermost_folders(marks, holding="case")


def cases_folder(manifest: bytes) -> str:
    """Give the folder in which a plugin keeps its cases. An unusable setting means the default."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        written = json.loads(manifest)["experimental"]["evals"]
        if (folder := tidy_path(written)) != "." and not leaves_its_folder(folder):
            return folder
    return "evals"
