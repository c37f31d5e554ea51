"""Names what lies near a skill, looks like a suite and was not read."""

import glob
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from evals.formats.files import layout
from evals.formats.files.intake import is_ignored
from evals.formats.findings import Finding
from evals.formats.limits import MAX_DOCUMENT_BYTES
from evals.formats.repository.discovery import Repository
from evals.formats.suites.other_tools.places import TEST_FOLDERS
from evals.formats.suites.suite import Suite

MOST_FILES = 2000
MOST_NAMED = 5


def unread_suites(repository: Repository, folder: Path, suite: Suite | None) -> list[Finding]:
    """`suite` is the one that was found for the skill in this folder."""
    read = {*suite.files.values(), *suite.originals} if suite else set()
    unread = [
        file
        for file in dict.fromkeys(islice(_files_near(repository, folder), MOST_FILES))
        if file.stat().st_size <= MAX_DOCUMENT_BYTES
        and (data := file.read_bytes()) not in read
        and layout.looks_like_any_tools_suite(file.name, data)
    ]
    problem = "this looks like a suite, and is not part of the one that is run"
    if suite is None:
        problem = "this looks like a suite, and was not read as the skill's"
    if len(unread) > MOST_NAMED:
        problem += f". So do {len(unread) - MOST_NAMED:,} more files"
    fix = "To run it, give it with --tasks"
    findings = [Finding(str(file), None, problem, fix) for file in unread[:MOST_NAMED]]
    if plugin := repository.plugin_with_shared_tasks(folder):
        problem = "the plugin's skills share these tasks, so they are not run for one skill"
        fix = f"Run them with `skilleval {plugin} --whole`"
        findings.append(Finding(str(plugin / "evals"), None, problem, fix))
    return findings


def _files_near(repository: Repository, folder: Path) -> Iterator[Path]:
    folder = repository.root / repository.relative(folder)
    name = glob.escape(folder.resolve().name)
    patterns = [each.format(name) for each in ("evals/{}", *TEST_FOLDERS)]
    above = (each for each in folder.parents if repository.holds(each))
    # A skill inside this one is read as part of it, so that skill's suite is not.
    homes = [folder / "evals", *sorted(folder.glob("*/evals"))]
    homes += (home for each in above for pattern in patterns for home in each.glob(pattern))
    for home in filter(repository.holds, homes):
        # What lies deeper is a task's fixture.
        for file in sorted([*home.glob("*"), *home.glob("*/*")]):
            is_plain = file.is_file() and not file.is_symlink()
            if is_plain and not is_ignored(file.relative_to(home).as_posix()):
                yield file
