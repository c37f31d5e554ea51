"""Looking through a folder that an agent has had: no link is followed, and the work is bounded."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evals.formats.limits import MB
from evals.runners import limits

_TOOL_FOLDERS = {".git", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}


class OverfullError(Exception):
    """Its message is the limit that was met."""


def walk(root: Path, *, unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    """Shallow entries first. `unlock` undoes a chmod, and is only safe while no command runs."""
    folders, count, size = deque([""]), 0, 0
    if unlock:
        root.chmod(0o755)
    while folders:
        folder = folders.popleft()
        for name, status in _entries(root / folder):
            path = f"{folder}{name}"
            if len(os.fsencode(path)) > limits.PATH_BYTES:
                raise OverfullError(f"{limits.PATH_BYTES} bytes in a path")
            count, size = count + 1, size + status.st_size
            if count > limits.WORKSPACE_ENTRIES:
                raise OverfullError(f"{limits.WORKSPACE_ENTRIES:,} files in the workspace")
            if size > limits.WORKSPACE_BYTES:
                raise OverfullError(f"{limits.WORKSPACE_BYTES // MB:,} MB in the workspace")
            is_folder = stat.S_ISDIR(status.st_mode)
            needed = 0o700 if is_folder else 0o600
            if unlock and not stat.S_ISLNK(status.st_mode) and ~status.st_mode & needed:
                (root / path).chmod(status.st_mode & 0o777 | needed)
            if is_folder:
                folders.append(f"{path}/")
            yield path, status


def is_work(path: str) -> bool:
    """Whether a path belongs in a diff, unlike git's records and caches."""
    parts = path.split("/")
    is_bytecode = "__pycache__" in parts and path.endswith((".pyc", "__pycache__"))
    return not is_bytecode and _TOOL_FOLDERS.isdisjoint(part.lower() for part in parts)


def _entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    # A running command may remove anything at any moment.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                yield entry.name, entry.stat(follow_symlinks=False)
