"""The temporary git repository in which one answer is made."""

import logging
import os
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from evals.providers.errors import ProviderError
from evals.runners import git
from evals.runners.changes import Change, FileState, find_changes, lay_down, read_entry
from evals.runners.diff import diff
from evals.runners.tree import OverfullError, walk

# Where the agent sees its folders, wherever they are.
WORKSPACE_PATH = "/workspace"
SKILLS_PATH = "/skills"

logger = logging.getLogger(__name__)


class Workspace:
    def __init__(
        self, home: Path, files: Mapping[str, bytes], skill_files: Mapping[str, bytes]
    ) -> None:
        self.home = home
        self.root, self.skills = folders_in(home)
        _fill(self.root, files)
        _fill(self.skills, skill_files)
        git.start_repository(self.root)
        try:
            self._start = {path: read_entry(self.root / path, s) for path, s in walk(self.root)}
        except OverfullError as error:
            raise ProviderError(f"The task's starting files exceed {error}.") from error
        self._known: dict[str, FileState] = dict(self._start)

    def take_changes(self) -> tuple[list[Change], str]:
        """What changed since the last time, and the limit that the workspace is over, if any."""
        changes, limit_met = find_changes(self.root, self._known)
        self._note(changes)
        return changes, limit_met

    def unlock(self) -> None:
        """Undo a command's chmod, which could keep the next one from starting."""
        with suppress(OverfullError):
            for _ in walk(self.root, unlock=True):
                pass

    def restore(self, changes: Sequence[Change]) -> None:
        lay_down(self.root, changes)
        self._note(changes)

    def diff(self) -> str:
        """Made of the changes as they are stored, so that a replay gives the same."""
        return diff(self._start, self._known, self.home)

    def _note(self, changes: Sequence[Change]) -> None:
        for change in changes:
            if entry := change.entry:
                self._known[change.path] = entry
            else:
                self._known.pop(change.path, None)


def folders_in(home: Path) -> tuple[Path, Path]:
    return home / "workspace", home / "skills"


@contextmanager
def temporary_home() -> Iterator[Path]:
    """A private folder, with an empty workspace and an empty folder for skills."""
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


def _fill(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise ProviderError(f"The file {name!r} would be outside the workspace.")
        if ".git" not in name.lower().split("/"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
            # Uploads have no modes.
            (root / path).chmod(0o755 if data.startswith(b"#!") else 0o644)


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
