"""Copies parts of a git repository, as they were at a commit, into another folder."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evals.commits.git import SUBMODULE_MODE
from evals.formats.files.intake import is_ignored
from evals.formats.repository.git import GitError, git, listed

_LINK_MODE = "120000"


class Checkout:
    """A copy of the repository at `top` that is filled on demand. All paths are absolute."""

    def __init__(self, top: Path, commit: str, copy: Path) -> None:
        self.top = top
        self.commit = commit
        self.copy = copy
        # The copy has an index of its own, which tells its readers which files are tracked.
        # `git archive` would not do, since it leaves out what is export-ignored.
        self._index = copy / ".git" / "index"
        copy.mkdir(parents=True, exist_ok=True)
        object_format = git(top, "rev-parse", "--show-object-format").decode().strip()
        git(copy, "init", "--quiet", "--template=", f"--object-format={object_format}")
        git(top, "-c", "core.splitIndex=false", "read-tree", commit, index=self._index)
        self.files: list[Path] = []
        self._links: set[Path] = set()
        self._submodule_commits: dict[Path, str] = {}
        for line in listed(top, "--stage", index=self._index):
            details, _, name = line.partition("\t")
            mode, content, _ = details.split()
            self.files.append(copy / name)
            if mode == _LINK_MODE:
                self._links.add(copy / name)
            elif mode == SUBMODULE_MODE:
                self._submodule_commits[copy / name] = content
        self._submodules: dict[Path, Checkout] = {}
        self._present: set[Path] = set()

    def add(self, paths: Iterable[Path]) -> None:
        """Check out the files under `paths`, and whatever their links lead to."""
        wanted = set(paths)
        on_the_way = {above for path in wanted for above in path.parents}
        needed = [
            f for f in self.files if f in on_the_way or not wanted.isdisjoint([f, *f.parents])
        ]
        if new := [file for file in needed if file not in self._present]:
            names = b"\0".join(os.fsencode(file.relative_to(self.copy).as_posix()) for file in new)
            flags = ("-z", "--stdin", "--force", f"--prefix={self.copy}/")
            git(self.top, "checkout-index", *flags, given=names, index=self._index)
            self._present.update(new)
        for place in self._submodule_commits.keys() & set(needed):
            if submodule := self._submodule(place):
                submodule.add(wanted)
        if not self._links.isdisjoint(new):
            # A target may be a link itself, which resolves only once it is there.
            self.add(Path(os.path.realpath(path)) for path in self._links & self._present | wanted)

    def add_ignored_files(self, folders: Iterable[Path]) -> None:
        """Copy today's git-ignored files of these folders of `top`, since they are no change."""
        if not (names := [os.path.relpath(folder, self.top) for folder in folders]):
            return
        for name in listed(self.top, "--others", "--ignored", "--exclude-standard", "--", *names):
            source, place = self.top / name, self.copy / name
            is_free = not os.path.lexists(place) and Path(os.path.realpath(place)) == place
            if is_free and source.is_file() and not source.is_symlink() and not is_ignored(name):
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, place)

    def lend_history(self) -> None:
        """Let a suite in the copy name the commit's past, as it would in the repository."""
        objects, shallow = (
            self.top / os.fsdecode(git(self.top, "rev-parse", "--git-path", name).rstrip(b"\n"))
            for name in ("objects", "shallow")
        )
        (self.copy / ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        if shallow.exists():
            shutil.copyfile(shallow, self.copy / ".git/shallow")
        as_updates = "--format=update %(refname) %(objectname)"
        refs = git(self.top, "for-each-ref", as_updates, f"--merged={self.commit}")
        git(self.copy, "update-ref", "--stdin", given=refs)
        git(self.copy, "update-ref", "--no-deref", "HEAD", self.commit)

    def _submodule(self, place: Path) -> "Checkout | None":
        """A submodule whose clone lacks the commit stays empty, so its skills count as new."""
        source = self.top / place.relative_to(self.copy)
        if place not in self._submodules and (source / ".git").exists():
            with suppress(GitError):
                self._submodules[place] = Checkout(source, self._submodule_commits[place], place)
        return self._submodules.get(place)
