"""Reads the files on disk that a skill or an instruction file names outside its own folder.

The text may be a stranger's, so in a repository only tracked files are read.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evals.formats.files.disk import read_folder, tracked_in
from evals.formats.files.intake import Intake, leaves_its_folder
from evals.formats.skills.shared_files import plugin_top, shared_files
from evals.formats.suites.other_tools.places import PLUGIN_MANIFEST


@dataclass
class Neighbourhood:
    # This is a resolved path, outside which nothing is read.
    top: Path

    def files_at(self, path: str) -> dict[str, bytes]:
        """Give a file, or those under a folder, by their paths from the top."""
        if leaves_its_folder(path) or "evals" in path.lower().split("/"):
            return {}
        if self._tracked is not None and self.top / path not in self._tracked:
            return {}
        files = read_folder(self.top, Intake(str(self.top / path)), [path])
        return {name: data for name, data in files.items() if self._may_read(name)}

    def _may_read(self, name: str) -> bool:
        is_tracked = self._tracked is None or self.top / name in self._tracked
        return is_tracked and "evals" not in name.lower().split("/")

    @cached_property
    def _tracked(self) -> set[Path] | None:
        return tracked_in(self.top)


def top_of_plugin(folder: Path) -> Path | None:
    top = plugin_top(folder.as_posix(), lambda each: Path(each, PLUGIN_MANIFEST).is_file())
    return None if top is None else Path(top)


def shared_with(folder: Path, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Give what the skill in this resolved folder shares with its plugin."""
    if (top := top_of_plugin(folder)) is None:
        return {}
    return shared_files(files, folder.relative_to(top).as_posix(), Neighbourhood(top).files_at)
