"""The files that a pull request changes, and those among them that a stranger may not."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from evals.commits.git import SUBMODULE_MODE
from evals.formats.files.layout import CONFIG_FILE
from evals.formats.repository.git import git, listed
from skilleval_web.action.invocation import RefusalError

_LINK_MODE = "120000"
# Git takes a folder with a HEAD for a repository, and runs what its config names. The others
# decide what git makes of the base's files.
_READ_BY_GIT = ("head", ".gitattributes", ".lfsconfig")


class _Change(NamedTuple):
    path: Path
    mode: str
    is_added_or_removed: bool


@dataclass(frozen=True)
class Changes:
    top: Path
    files: list[_Change]

    @classmethod
    def since(cls, commit: str, top: Path) -> Self:
        fields = os.fsdecode(git(top, "diff-tree", "-r", "-z", commit, "HEAD")).split("\0")[:-1]
        files = [
            _Change(top / name, details.split()[1], details.endswith(("A", "D")))
            for details, name in zip(fields[::2], fields[1::2], strict=True)
        ]
        return cls(top, files)

    def touch(self, folder: Path) -> bool:
        """Say whether a change lies in the folder, or is a link on the way to it."""
        places = [_folded(each) for each in (os.path.normpath(folder), os.path.realpath(folder))]
        paths = (_folded(each.path) for each in self.files)
        return any(a.is_relative_to(b) or b.is_relative_to(a) for a in paths for b in places)

    def refuse_what_steers_the_reading(self) -> None:
        names = [Path(name) for name in listed(self.top)]
        tracked = {self.top / part for name in names for part in (name, *name.parents[:-1])}
        for change in self.files:
            if why := self._objection(change, tracked):
                raise RefusalError(
                    f"The pull request changes {change.path.relative_to(self.top)}, {why}. That is "
                    "refused under pull_request_target. Merge that part by itself first."
                )

    def _objection(self, change: _Change, tracked: set[Path]) -> str:
        name = change.path.name.lower()
        if change.mode == _LINK_MODE and Path(os.path.realpath(change.path)) not in tracked:
            return "a link to something that the repository does not track"
        if change.mode == SUBMODULE_MODE:
            return "a submodule"
        if name in _READ_BY_GIT:
            return "which git would read as a setting"
        if name == CONFIG_FILE and change.is_added_or_removed and change.path.parent != self.top:
            return "which would hide the base's suites"
        return ""


def _folded(path: Path | str) -> Path:
    """A Mac's disk does not tell letter cases apart."""
    return Path(str(path).casefold())
