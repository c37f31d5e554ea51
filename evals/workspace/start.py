"""A workspace's starting files stay on disk, and are read only where it may differ from them."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from evals.workspace.changes import PIPE_OR_SOCKET, FileState
from evals.workspace.folders import Listing


class Start(Mapping[str, bytes]):
    """As a mapping, it gives the content of each file and link."""

    def __init__(self, folder: Path, copy: Path, listing: Listing) -> None:
        """`listing` is that of the workspace, `copy`, before anything has happened in it."""
        self._folder, self._copy, self._listing = folder, copy, listing
        self.entries = listing.entries
        _wait_for_the_next_tick(copy)

    def __getitem__(self, path: str) -> bytes:
        return read_entry(self._folder / path, self.entries[path]).data

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def _files(self) -> dict[str, None]:
        return dict.fromkeys(self._listing.files)

    def entry(self, path: str) -> FileState | None:
        status = self.entries.get(path)
        return read_entry(self._folder / path, status) if status else None

    def touched(self, now: Listing) -> list[str]:
        """No program can set a file's ctime, so one that has kept it and its inode is unchanged."""
        return [
            path
            for path, new in now.entries.items()
            if not (old := self.entries.get(path))
            or old.st_ctime_ns != new.st_ctime_ns
            or old.st_ino != new.st_ino
        ]

    def is_unchanged(self, path: str, new: os.stat_result) -> bool:
        old = self.entries.get(path)
        if old is None or stat.S_IFMT(old.st_mode) != stat.S_IFMT(new.st_mode):
            return False
        if not stat.S_ISREG(new.st_mode):
            return self.entry(path) == read_entry(self._copy / path, new)
        if old.st_size != new.st_size or (old.st_mode ^ new.st_mode) & stat.S_IXUSR:
            return False
        return _digest(self._folder / path) == _digest(self._copy / path)


def read_entry(path: Path, status: os.stat_result) -> FileState:
    if stat.S_ISDIR(status.st_mode):
        return FileState("folder")
    if stat.S_ISLNK(status.st_mode):
        return FileState("link", os.fsencode(path.readlink()))
    if not stat.S_ISREG(status.st_mode):
        return PIPE_OR_SOCKET
    return FileState("program" if status.st_mode & stat.S_IXUSR else "file", path.read_bytes())


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _wait_for_the_next_tick(folder: Path) -> None:
    """A disk's clock is coarse, and a change within the tick of the copy would keep its ctime."""
    os.utime(folder)
    copied = folder.stat().st_ctime_ns
    while folder.stat().st_ctime_ns == copied:
        time.sleep(0.001)
        os.utime(folder)
