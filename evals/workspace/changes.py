"""What an answer changed in its workspace, and which of that is stored for judges and pages."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from judges.values import Value

_CACHES = re.compile(
    r"(?i)(^|/)(\.git|\.mypy_cache|\.pytest_cache|\.ruff_cache|\.hypothesis)(/|$)"
    r"|(^|/)__pycache__(/.*\.pyc)?$"
)
_BY_PRODUCT = re.compile(r"\.(a|class|coverage|o|pyc|rlib|rmeta|so)$|(^|/)(node_modules|target)/")
_NODE_MODULES = re.compile(r"(?s)(.*?/)??node_modules/")

# A "described" entry is a pipe, a socket or a file that is too large. Its data says which.
Kind = Literal["file", "program", "link", "folder", "described"]


class FileState(NamedTuple):
    kind: Kind
    data: bytes = b""

    @property
    def is_plain(self) -> bool:
        return self.kind in ("file", "program")


PIPE_OR_SOCKET = FileState("described", b"a pipe or a socket")


def too_large(size: int) -> FileState:
    return FileState("described", f"{size:,} bytes, too much to keep".encode())


class Change(Value):
    """It is all in ASCII, since a name or a content can hold what JSON and PostgreSQL cannot."""

    quoted_path: str
    # A removal has no kind.
    kind: Kind | None
    base64: str = ""
    # It only came or went with a git worktree.
    is_a_copy: bool = False

    @classmethod
    def of(cls, path: str, entry: FileState | None, *, is_a_copy: bool = False) -> "Change":
        return cls(
            quoted_path=quote(os.fsencode(path)),
            kind=entry.kind if entry else None,
            base64=b64encode(entry.data).decode() if entry else "",
            is_a_copy=is_a_copy,
        )

    @property
    def path(self) -> str:
        return os.fsdecode(unquote_to_bytes(self.quoted_path))

    @property
    def entry(self) -> FileState | None:
        return FileState(self.kind, b64decode(self.base64)) if self.kind else None


@dataclass(frozen=True)
class Changes:
    # This has what the paths in `after` were, unless they are new.
    before: Mapping[str, FileState]
    # These are the changed paths, the likeliest work first. One that was removed has None.
    after: Mapping[str, FileState | None]
    # If so, `after` is enough to make the same workspace again.
    are_whole: bool = False
    # This counts the new files in each folder of installed packages, which `after` may lack.
    installed: Mapping[str, int] = field(default_factory=dict)
    # These paths only came or went with a git worktree. Each has that worktree's folder.
    of_worktrees: Mapping[str, str] = field(default_factory=dict)
    # This counts the other changed paths that `after` lacks.
    left_out: int = 0

    @property
    def work(self) -> dict[str, FileState | None]:
        """The changes without installed packages, caches, git's records and worktrees' copies."""
        folders = tuple(self.installed)
        return {
            path: entry
            for path, entry in self.after.items()
            if is_work(path)
            and path not in self.of_worktrees
            and (path in self.before or not path.startswith(folders))
        }

    def as_stored(self) -> tuple[Change, ...]:
        return tuple(
            Change.of(path, self.after[path], is_a_copy=path in self.of_worktrees)
            for path in sorted(self.after)
        )


class Dependencies:
    """This tells which paths lie among installed packages, in node_modules or a virtualenv."""

    def __init__(self, paths: Collection[str]) -> None:
        marked = (path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg"))
        self.virtualenvs = tuple(each for each in marked if f"{each}bin/activate" in paths)

    def folder_of(self, path: str) -> str:
        """Give the folder with a slash at its end, or "" for a path that is in none."""
        if path.startswith(self.virtualenvs):
            return next(each for each in self.virtualenvs if path.startswith(each))
        found = _NODE_MODULES.match(path)
        return found[0] if found else ""


def is_work(path: str) -> bool:
    """Say whether a path belongs in a diff, unlike git's records and caches."""
    return not _CACHES.search(path)


def is_by_product(path: str) -> bool:
    """A compiler or a test run leaves such a file behind, and no reader would open it."""
    return bool(_BY_PRODUCT.search(path))
