"""A git worktree copies the whole project, so making or removing one is no work on its files."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from evals.workspace import git
from evals.workspace.changes import Dependencies, is_by_product, is_work
from evals.workspace.folders import Listing
from evals.workspace.start import Start, read_entry

_MARK = "/.git"
_LONGEST_MARK = 2000


def removed_worktrees(start: Start, now: Listing) -> tuple[str, ...]:
    """Give each one's folder, with a slash at its end."""
    gone = (p for p in start if p.endswith(_MARK) and p.removesuffix(_MARK) not in now.entries)
    marks = (path for path in gone if start.entries[path].st_size < _LONGEST_MARK)
    return tuple(_folder_of(path) for path in marks if _names_a_worktree(start[path]))


def mere_copies(root: Path, start: Start, now: Listing, changed: Collection[str]) -> dict[str, str]:
    """Give the changed paths that only came or went with a worktree, each with its folder."""
    removed, made = removed_worktrees(start, now), tuple(_made(root, start, now, changed))
    destroyed = {p for folder in removed for p in _uncommitted_work(start, folder, root.parent)}
    found = {}
    for path in changed if removed or made else ():
        if path.startswith(removed) and path not in destroyed:
            found[path] = next(filter(path.startswith, removed))
        elif path.startswith(made) and path in now.entries:
            folder = next(filter(path.startswith, made))
            if _is_a_copy(root, start, now, path, path.removeprefix(folder)):
                found[path] = folder
    return found


def _made(root: Path, start: Start, now: Listing, changed: Collection[str]) -> Iterator[str]:
    for path in changed:
        status = now.entries.get(path) if path.endswith(_MARK) and path not in start else None
        is_a_mark = status and stat.S_ISREG(status.st_mode) and status.st_size < _LONGEST_MARK
        if is_a_mark and _names_a_worktree((root / path).read_bytes()):
            yield _folder_of(path)


def _uncommitted_work(start: Start, folder: str, scratch: Path) -> set[str]:
    """Its index holds the id of every file that git could bring back."""
    name = os.fsdecode(start[f"{folder}.git"]).strip().rpartition("/")[2]
    index, dependencies = start.get(f".git/worktrees/{name}/index", b""), Dependencies(start)

    def is_committed(path: str) -> bool:
        return any(bytes.fromhex(each) in index for each in git.blob_ids(start[path]))

    own = (p for p in start if p.startswith(folder) and not dependencies.folder_of(p))
    work = (path for path in own if is_work(path) and not is_by_product(path))
    unknown = [path.removeprefix(folder) for path in work if not is_committed(path)]
    ignored = git.ignored(start.get(f"{folder}.gitignore", b""), unknown, scratch)
    return {folder + path for path in unknown if path not in ignored}


def _is_a_copy(root: Path, start: Start, now: Listing, path: str, original: str) -> bool:
    status = now.entries[path]
    if original not in start or start.entries[original].st_size != status.st_size:
        return False
    return start.entry(original) == read_entry(root / path, status)


def _names_a_worktree(mark: bytes) -> bool:
    return mark.startswith(b"gitdir: ") and b"/worktrees/" in mark


def _folder_of(mark: str) -> str:
    return mark.removesuffix(".git")
