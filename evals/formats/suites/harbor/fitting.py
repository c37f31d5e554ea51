"""A folder that is over the limits on input is read without those of its tasks that do not fit."""

import os
from copy import deepcopy
from pathlib import Path

from evals.formats.files.disk import read_folder
from evals.formats.files.intake import Intake, TooMuch, tidy_path
from evals.formats.suites.harbor.places import UNREAD_FILE, is_a_task


def tasks_in(root: Path) -> list[str]:
    """Give the smallest first, so that as many fit as can."""
    found = [each for pattern in ("*", "*/*") for each in root.glob(pattern) if is_a_task(each)]
    outermost = [each for each in found if each.parent not in found and not each.is_symlink()]
    outermost.sort(key=lambda folder: (_size_of(folder), folder))
    return [] if is_a_task(root) else [each.relative_to(root).as_posix() for each in outermost]


def read_what_fits(root: Path, intake: Intake, tasks: list[str]) -> tuple[dict[str, bytes], Intake]:
    files = read_folder(root, intake, without=tasks)
    for task in tasks:
        try:
            files |= read_folder(root, with_it := deepcopy(intake), [task])
            intake = with_it
        except TooMuch as excess:
            files[f"{tidy_path(task)}/{UNREAD_FILE}"] = excess.errors[0].problem.encode()
    return dict(sorted(files.items())), intake


def _size_of(folder: Path) -> int:
    return sum(Path(at, name).lstat().st_size for at, _, names in os.walk(folder) for name in names)
