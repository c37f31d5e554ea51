"""The folders that a command works in. Nothing in them is trusted, so no link is followed."""

import logging
import os
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evals.formats.limits import MB
from evals.sandbox import limits

# A command sees the two folders at these paths, wherever they really are.
WORKSPACE_PATH = "/workspace"
SKILLS_PATH = "/skills"
# A hosted program has this empty home folder, which is gone when it ends.
HOME_PATH = "/home/agent"

# Root is exempt from the process limit and owns the devices, so its commands run under an id
# that distributions reserve and give to nobody.
STAND_IN_FOR_ROOT = 65533

logger = logging.getLogger(__name__)


class OverfullError(Exception):
    """A folder is over a limit, which the message names."""


def walk(root: Path, *, unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    """Give every entry under `root`, the shallow ones first.

    `unlock` undoes a chmod, and is only safe while no command runs.
    """
    folders = deque([""])
    count = size = 0
    if unlock:
        root.chmod(0o755)
    while folders:
        folder = folders.popleft()
        for name, status in _entries(root / folder):
            path = f"{folder}{name}"
            if len(os.fsencode(path)) > limits.PATH_BYTES:
                raise OverfullError(f"{limits.PATH_BYTES} bytes in a path")
            count += 1
            size += status.st_size
            if count > limits.WORKSPACE_ENTRIES:
                raise OverfullError(f"{limits.WORKSPACE_ENTRIES:,} files in the workspace")
            if size > limits.WORKSPACE_BYTES:
                raise OverfullError(f"{limits.WORKSPACE_BYTES // MB:,} MB in the workspace")
            is_folder = stat.S_ISDIR(status.st_mode)
            needed = 0o700 if is_folder else 0o600
            if unlock and not stat.S_ISLNK(status.st_mode) and ~status.st_mode & needed:
                (root / path).chmod(status.st_mode & 0o777 | needed)
            if is_folder:
                folders.append(f"{path}/")
            yield path, status


def _entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    # A running command may remove anything at any moment.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                yield entry.name, entry.stat(follow_symlinks=False)


def folders_in(home: Path) -> tuple[Path, Path]:
    return home / "workspace", home / "skills"


def hand_over(home: Path) -> int:
    """Give root's folders to the user that its commands run as, and say who that is."""
    user = STAND_IN_FOR_ROOT
    os.chown(home, 0, user)
    home.chmod(0o710)
    for folder in folders_in(home):
        os.chown(folder, user, user)
        with suppress(OverfullError):
            for path, status in walk(folder):
                if status.st_uid != user:
                    os.lchown(folder / path, user, user)
    return user


@contextmanager
def temporary_home() -> Iterator[Path]:
    """Make a private folder, with an empty workspace and an empty folder for skills."""
    home = Path(tempfile.mkdtemp(prefix="skilleval-agent-", dir=_parent())).resolve()
    try:
        for folder in folders_in(home):
            folder.mkdir()
        yield home
    finally:
        _remove(home)


def _parent() -> Path:
    parent = Path(tempfile.gettempdir()).resolve()
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in (parent, *parent.parents))
    # Root's commands run as another user, who must be able to get there.
    return parent if is_open or os.geteuid() else Path("/tmp")


def _remove(home: Path) -> None:
    # Unlike shutil.rmtree, these cope with locked folders and any depth. Neither follows a link.
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        subprocess.run(
            [*command, home],
            env={"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}"},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    if home.exists():
        logger.warning("Could not remove %s", home)
