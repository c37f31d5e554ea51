"""This module records what changed in a workspace, so that it can be stored and replayed."""

import os
import shutil
import stat
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from evals.sandbox.folders import OverfullError, walk
from judges.values import Value

_TOOL_FOLDERS = {".git", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
_TOO_LARGE = "bytes, too much to keep"

# A "described" entry is only described, not kept: a pipe, a socket, or a file that is too large.
Kind = Literal["file", "program", "link", "folder", "described"]


class FileState(NamedTuple):
    kind: Kind
    data: bytes = b""

    @property
    def is_plain(self) -> bool:
        return self.kind in ("file", "program")

    @property
    def is_too_large(self) -> bool:
        return self.kind == "described" and self.data.endswith(_TOO_LARGE.encode())


def too_large(size: int) -> FileState:
    return FileState("described", f"{size:,} {_TOO_LARGE}".encode())


class Change(Value):
    """All in ASCII, since a name or a content can hold what JSON and PostgreSQL cannot."""

    quoted_path: str
    kind: Kind | None  # None for a removal
    base64: str = ""

    @classmethod
    def of(cls, path: str, entry: FileState | None) -> "Change":
        quoted = quote(os.fsencode(path))
        if entry is None:
            return cls(quoted_path=quoted, kind=None)
        return cls(quoted_path=quoted, kind=entry.kind, base64=b64encode(entry.data).decode())

    @property
    def path(self) -> str:
        return os.fsdecode(unquote_to_bytes(self.quoted_path))

    @property
    def entry(self) -> FileState | None:
        return FileState(self.kind, b64decode(self.base64)) if self.kind else None


def read_entry(path: Path, status: os.stat_result) -> FileState:
    if stat.S_ISDIR(status.st_mode):
        return FileState("folder")
    if stat.S_ISLNK(status.st_mode):
        return FileState("link", os.fsencode(path.readlink()))
    if not stat.S_ISREG(status.st_mode):
        return FileState("described", b"a pipe or a socket")
    return FileState("program" if status.st_mode & stat.S_IXUSR else "file", path.read_bytes())


def find_changes(root: Path, known: Mapping[str, FileState], room: int) -> tuple[list[Change], str]:
    """Give the changes since `known`, and the limit that the workspace is over, if any.

    Only `room` bytes of their content are kept.
    """
    found: dict[str, os.stat_result] = {}
    limit_met = ""
    try:
        for path, status in walk(root, unlock=True):
            found[path] = status
    except OverfullError as error:
        limit_met = str(error)
    changes = [] if limit_met else [Change.of(path, None) for path in known.keys() - found.keys()]
    # Small source files come first, so that a build's output cannot crowd them out.
    for path in sorted(found, key=lambda path: (not is_work(path), found[path].st_size, path)):
        status = found[path]
        old = known.get(path)
        size = 0 if stat.S_ISDIR(status.st_mode) else status.st_size
        if size <= room:
            entry = read_entry(root / path, status)
        elif old and len(old.data) == size and read_entry(root / path, status) == old:
            entry = old
        else:
            entry = too_large(size)
        if entry != old:
            changes.append(Change.of(path, entry))
            if size <= room:
                room -= size
    return sorted(changes, key=lambda change: change.path), limit_met


def lay_down(root: Path, changes: Sequence[Change]) -> None:
    """Apply changes to a folder. They must be sorted by path, so a folder precedes its files."""
    for change in changes:
        path, entry = root / change.path, change.entry
        if is_behind_link(root, path.parent) or not path.parent.is_dir():
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif change.kind != "folder":
            shutil.rmtree(path)
        match entry:
            case FileState("folder"):
                path.mkdir(exist_ok=True)
            case FileState("link", target):
                path.symlink_to(os.fsdecode(target))
            case FileState("file" | "program" as kind, data):
                path.write_bytes(data)
                path.chmod(0o755 if kind == "program" else 0o644)


def is_behind_link(root: Path, path: Path) -> bool:
    """Say whether the path leads through a link. It is checked top down, so none is crossed."""
    inside = path.relative_to(root)
    return any((root / part).is_symlink() for part in (*reversed(inside.parents), inside))


def is_work(path: str) -> bool:
    """Say whether a path belongs in a diff, unlike git's records and caches."""
    parts = path.split("/")
    is_bytecode = "__pycache__" in parts and path.endswith((".pyc", "__pycache__"))
    return not is_bytecode and _TOOL_FOLDERS.isdisjoint(part.lower() for part in parts)
