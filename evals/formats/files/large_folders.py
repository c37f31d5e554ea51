"""A folder that a suite names may be too large for a bundle. It is then left on disk."""

import os
from collections.abc import Iterable
from pathlib import Path

from evals.formats.files.intake import is_ignored
from evals.formats.files.layout import SKILL_FOLDERS
from evals.formats.limits import MB
from evals.formats.repository.sources import files_in

# Where a bundle would be over its limits, it leaves out the named folders that are over these.
LARGE_FILES = 100
LARGE_BYTES = 10 * MB


def large_among(root: Path, paths: Iterable[str]) -> set[str]:
    folders = {path for path in paths if is_a_plain_folder(root, path) and not is_ignored(path)}
    return {path for path in folders if _is_large(root / path)}


def is_a_plain_folder(root: Path, path: str) -> bool:
    """A link could lead out of the suite, and a part of the skill must stay in the skill."""
    folder = root / path
    is_inside = (
        path.partition("/")[0] not in (".", *SKILL_FOLDERS)
        and Path(os.path.realpath(folder)) == folder
    )
    return is_inside and folder.is_dir()


def _is_large(folder: Path) -> bool:
    total = 0
    for count, (_, size) in enumerate(files_in(folder), 1):
        total += size
        if count > LARGE_FILES or total > LARGE_BYTES:
            return True
    return False
