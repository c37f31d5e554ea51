"""The folders that a command works in. Nothing in them is trusted, so no link is followed."""

import logging
import os
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace import limits

# A command sees the two folders at these paths, wherever they really are.
WORKSPACE_PATH = "/workspace"
SKILLS_PATH = "/skills"
# A hosted program has this empty home folder, which is gone when it ends.
HOME_PATH = "/home/agent"
# A set-up installs here what it does not put in the workspace, and has room for downloads.
INSTALLED_FOLDER, INSTALLED_PATH = "installed", "/opt/installed"
SCRATCH_FOLDER, SCRATCH_PATH = "scratch", "/var/tmp"
# A bridge's programs lie here.
PROGRAMS_FOLDER, PROGRAMS_PATH = "programs", "/opt/bin"

logger = logging.getLogger(__name__)


class Listing(NamedTuple):
    entries: dict[str, os.stat_result]
    # This names a limit that the folder is over. The entries are then only the shallow ones.
    limit_met: str = ""

    @property
    def files(self) -> list[str]:
        """The paths of all but the folders."""
        return [path for path, status in self.entries.items() if not stat.S_ISDIR(status.st_mode)]


def list_folder(root: Path, *, unlock: bool = False) -> Listing:
    """`unlock` undoes a chmod, and is only safe while no command runs."""
    entries: dict[str, os.stat_result] = {}
    folders = deque([""])
    size = 0
    if unlock:
        root.chmod(0o755)
    while folders:
        folder = folders.popleft()
        for name, status in _entries(root / folder):
            path = f"{folder}{name}"
            size += status.st_size
            if len(os.fsencode(path)) > limits.PATH_BYTES:
                return Listing(entries, f"{limits.PATH_BYTES} bytes in a path")
            if len(entries) >= limits.WORKSPACE_ENTRIES:
                return Listing(entries, f"{limits.WORKSPACE_ENTRIES:,} files in the workspace")
            if size > limits.WORKSPACE_BYTES:
                return Listing(entries, f"{limits.WORKSPACE_BYTES // MB:,} MB in the workspace")
            is_folder = stat.S_ISDIR(status.st_mode)
            needed = 0o700 if is_folder else 0o400
            if unlock and ~status.st_mode & needed and not stat.S_ISLNK(status.st_mode):
                (root / path).chmod(status.st_mode & 0o777 | needed)
                status = (root / path).lstat()
            if is_folder:
                folders.append(f"{path}/")
            entries[path] = status
    return Listing(entries)


def _entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    # A running command may remove anything at any moment.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                yield entry.name, entry.stat(follow_symlinks=False)


def folders_in(home: Path) -> tuple[Path, Path]:
    return home / "workspace", home / "skills"


def fill(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise ProviderError(f"The file {name!r} would be outside the workspace.")
        if ".git" not in name.lower().split("/"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
            # Uploads have no file modes, so a program is known by its first bytes.
            (root / path).chmod(0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644)


def is_behind_link(root: Path, path: Path) -> bool:
    """Say whether the path leads through a link. It is checked top down, so none is crossed."""
    inside = path.relative_to(root)
    return any((root / part).is_symlink() for part in (*reversed(inside.parents), inside))


def hand_over(home: Path) -> None:
    user = limits.STAND_IN_FOR_ROOT
    os.chown(home, 0, user)
    home.chmod(0o710)
    others = filter(Path.exists, (home / INSTALLED_FOLDER, home / SCRATCH_FOLDER))
    for folder in (*folders_in(home), *others):
        os.chown(folder, user, user)
        for path, status in list_folder(folder).entries.items():
            if status.st_uid != user:
                os.lchown(folder / path, user, user)


@contextmanager
def temporary_home() -> Iterator[Path]:
    """Make a private folder, with an empty workspace and an empty folder for skills."""
    home = Path(tempfile.mkdtemp(prefix="skilleval-agent-", dir=_parent())).resolve()
    try:
        for folder in folders_in(home):
            folder.mkdir()
        yield home
    finally:
        remove(home)


def _parent() -> Path:
    parent = Path(tempfile.gettempdir()).resolve()
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in (parent, *parent.parents))
    # Root's commands run as another user, who must be able to get there.
    return parent if is_open or os.geteuid() else Path("/tmp")


def copy_folder(source: Path, copy: Path) -> None:
    """`cp` keeps links, modes and owners, and shares the content where the disk can."""
    copy.mkdir(exist_ok=True)
    if (done := _run_quietly(["cp", "-a", f"{source}/.", str(copy)])).returncode:
        raise OSError(done.stderr.decode(errors="replace").strip()[-300:])


def move_folder(source: Path, place: Path) -> None:
    try:
        source.rename(place)
    except OSError:
        copy_folder(source, place)


def remove(folder: Path) -> None:
    # Unlike shutil.rmtree, these cope with locked folders and any depth. Neither follows a link.
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        _run_quietly([*command, str(folder)])
    if folder.exists():
        logger.warning("Could not remove %s", folder)


def _run_quietly(words: list[str]) -> subprocess.CompletedProcess[bytes]:
    path = f"{os.defpath}:{os.environ.get('PATH', '')}"
    return subprocess.run(words, env={"PATH": path}, capture_output=True, start_new_session=True)
