"""A folder is compared with its starting state. Where not all can be kept, the work comes first."""

import os
import stat
from collections import Counter
from pathlib import Path

from evals.formats.limits import MB
from evals.workspace import git
from evals.workspace.changes import (
    Changes,
    Dependencies,
    FileState,
    is_by_product,
    is_work,
    too_large,
)
from evals.workspace.folders import Listing
from evals.workspace.start import Start, read_entry
from evals.workspace.worktrees import mere_copies

KEPT_ENTRIES = 2000
# Up to this many changes all fit in a diff, so git is not asked which of them are ignored.
FEW_CHANGES = 200
GITIGNORE_BYTES = 100_000
LARGEST_COMPARED = 10 * MB


def changes_in(root: Path, start: Start, listing: Listing, room: int) -> Changes:
    entries, touched = listing.entries, start.touched(listing)
    sizes = {p: _size(entries[p]) for p in touched if not start.is_unchanged(p, entries[p])}
    # A listing that met a limit is incomplete, so it shows nothing to have been removed.
    if not listing.limit_met:
        sizes |= dict.fromkeys(start.entries.keys() - entries.keys(), 0)
    fits = len(sizes) <= KEPT_ENTRIES and sum(sizes.values()) <= room and not listing.limit_met
    are_whole = fits and all(_can_be_made_again(entries[p]) for p in touched if is_work(p))

    dependencies = Dependencies(entries)
    new = sizes.keys() - start.entries.keys()
    packages = {path: dependencies.folder_of(path) for path in sizes if path in new}
    own = [path for path in sizes if not packages.get(path)]
    copies = mere_copies(root, start, listing, own)
    rank = _ranks(own, root, listing) | dict.fromkeys(copies, 2)
    # Thousands of new files in one folder are a build's, and must not crowd out the others.
    crowds = Counter(map(_top_folder, own))
    own.sort(key=lambda p: (rank[p], p in new, crowds[_top_folder(p)], p.count("/"), p))
    kept = own[:KEPT_ENTRIES] + [path for path in packages if are_whole and packages[path]]

    after: dict[str, FileState | None] = dict.fromkeys(kept)
    for path in sorted(kept, key=lambda path: (rank.get(path, 0), sizes[path], path)):
        if sizes[path] > room:
            after[path] = too_large(sizes[path])
        elif path in entries:
            after[path] = read_entry(root / path, entries[path])
            room -= sizes[path]
    return Changes(
        before={path: _before(start, path) for path in kept if path not in new},
        after=after,
        are_whole=are_whole,
        installed=Counter(
            folder
            for path, folder in packages.items()
            if folder and not stat.S_ISDIR(entries[path].st_mode)
        ),
        of_worktrees=copies,
        left_out=sum(is_work(path) and path not in copies for path in own[KEPT_ENTRIES:]),
    )


def _before(start: Start, path: str) -> FileState:
    size = _size(start.entries[path])
    entry = too_large(size) if size > LARGEST_COMPARED else start.entry(path)
    assert entry
    return entry


def _ranks(paths: list[str], root: Path, listing: Listing) -> dict[str, int]:
    """Work has the rank 0, what is ignored or generated 1, and git's records and caches 2."""
    rules = listing.entries.get(".gitignore")
    ignored = set()
    if len(paths) > FEW_CHANGES and rules and rules.st_size <= GITIGNORE_BYTES:
        ignored = git.ignored(read_entry(root / ".gitignore", rules).data, paths, root.parent)
    return {p: int(p in ignored or is_by_product(p)) if is_work(p) else 2 for p in paths}


def _can_be_made_again(status: os.stat_result) -> bool:
    """Of a file's permissions, only whether it may be run is stored."""
    if stat.S_ISREG(status.st_mode):
        return stat.S_IMODE(status.st_mode) in (0o644, 0o755)
    return stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode)


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""


def _size(status: os.stat_result) -> int:
    return 0 if stat.S_ISDIR(status.st_mode) else status.st_size
