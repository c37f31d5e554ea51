"""A toolchain is programs and libraries from outside /usr, which a command can only read."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from evals.documents import stable_hash

_INSTALLED = ("bin/*", "lib/*", "lib/*/*", "lib/python*/site-packages/*")


class Toolchain(NamedTuple):
    # A command sees each at its own path, which a virtual environment's scripts have written in.
    folders: tuple[Path, ...] = ()
    # These lead the command's PATH.
    program_folders: tuple[Path, ...] = ()
    # The command is skilleval's own program, and not one that a model or a suite wrote.
    is_ours: bool = False

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(tuple(dict.fromkeys([folder, *_base_pythons(folder)])), (folder / "bin",))

    def search_path(self, usual: str) -> str:
        return os.pathsep.join([*map(str, self.program_folders), usual])

    def contents_hash(self) -> str:
        """It changes when something is installed, so that no failure for lack of it is reused."""
        if not self.folders:
            return ""
        paths = (path for each in self.folders for glob in _INSTALLED for path in each.glob(glob))
        return stable_hash(sorted(str(path) for path in paths if path.name != "__pycache__"))

    def closed_folder(self) -> Path | None:
        """Give a folder on the way to it that other users may not enter."""
        on_the_way = (each for folder in self.folders for each in (*folder.parents, folder))
        return next((each for each in on_the_way if not each.stat().st_mode & stat.S_IXOTH), None)


def toolchain_folder(written: str) -> Path:
    """Find the folder that a setting names, or raise ValueError with what is wrong with it.

    The setting may be in a stranger's file.
    """
    try:
        folder, project, home = Path(written).expanduser().resolve(), Path.cwd(), Path.home()
        has_programs = (folder / "bin").is_dir()
    except (OSError, RuntimeError, ValueError):
        has_programs = False
    if not has_programs:
        raise ValueError("has no `bin` folder")
    if project.is_relative_to(folder) or home.resolve().is_relative_to(folder):
        raise ValueError("holds your own files, which the agent would then read")
    is_plainly_one = folder.is_relative_to(project) or (folder / "pyvenv.cfg").is_file()
    if folder.is_relative_to(home.resolve()) and not is_plainly_one:
        raise ValueError("is in your home folder, and is no virtual environment, so may hold keys")
    return folder


def _base_pythons(folder: Path) -> Iterator[Path]:
    """A virtual environment links to an interpreter elsewhere, perhaps through further links."""
    programs = sorted(folder.glob("bin/python*"))
    linked = [each.parent / each.readlink() for each in programs if each.is_symlink()]
    for program in [*linked, *(each.resolve() for each in linked)]:
        prefix = Path(os.path.normpath(program)).parent.parent
        if any(prefix.glob("lib/python3*/os.py")) and prefix != Path("/"):
            yield prefix
