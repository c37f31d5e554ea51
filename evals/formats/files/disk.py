"""Reads a folder from disk, and decides which of its links to follow."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evals.formats.files.intake import Intake, is_ignored
from evals.formats.repository.git import GitError, listed, top_of


def read_folder(
    root: Path, intake: Intake, only: Iterable[str] = (".",), without: Iterable[str] = ()
) -> dict[str, bytes]:
    """Read the files under the resolved path `root`, or just the files and folders in `only`."""
    admitted = {}
    for path in _Folder(root, {root / each for each in without}).walk(only, intake):
        if name := intake.admit(path.relative_to(root).as_posix(), path.stat().st_size):
            admitted[name] = path
    return {name: admitted[name].read_bytes() for name in sorted(admitted)}


@dataclass
class _Folder:
    root: Path
    left_out: set[Path]

    def walk(self, only: Iterable[str], intake: Intake) -> Iterator[Path]:
        seen = {self.root / name for name in only if os.path.lexists(self.root / name)}
        waiting = sorted(seen)
        while waiting:
            path = waiting.pop()
            if path in self.left_out:
                continue
            if self._is_private(path):
                intake.pass_over(self._relative(path))
                continue
            target = Path(os.path.realpath(path))
            if (path.is_symlink() or target != path) and not self._may_follow(path, target):
                intake.skip_link(path.relative_to(self.root).as_posix())
            elif target.is_file():
                yield path
            elif target.is_dir():
                with os.scandir(path) as entries:
                    for child in (Path(entry) for entry in entries):
                        if child not in seen:
                            seen.add(child)
                            waiting.append(child)
                        intake.check_entry_count(len(seen))

    def _may_follow(self, link: Path, target: Path) -> bool:
        if self._is_private(target):
            return False
        # A link into evals/ would bring the answers into the skill.
        if self._is_in_evals(target) and not self._is_in_evals(link):
            return False
        if target.is_relative_to(self.root):
            return target.is_file()
        would_loop = any(above.resolve().is_relative_to(target) for above in link.parents)
        return not would_loop and target in self._shared

    def _is_private(self, path: Path) -> bool:
        data = self._data_folder
        is_data = path.is_relative_to(data) and not self.root.is_relative_to(data)
        return is_data or is_ignored(self._relative(path))

    def _is_in_evals(self, path: Path) -> bool:
        return "evals" in self._relative(path).lower().split("/")

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    @cached_property
    def _data_folder(self) -> Path:
        return Path(os.environ.get("SKILLEVAL_HOME") or ".skilleval").expanduser().resolve()

    @cached_property
    def _shared(self) -> set[Path]:
        """A file that the repository does not track may be a secret."""
        return tracked_in(self.root) or set()


def tracked_in(folder: Path) -> set[Path] | None:
    """Give the files that its repository tracks, and their folders, or None if it is in none."""
    try:
        top = top_of(folder)
        names = {Path(name) for name in listed(top, "--recurse-submodules")}
    except GitError:
        return None
    return {top / part for name in names for part in (name, *name.parents)}
