"""The temporary git repository in which one answer is made."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from evals.providers.errors import ProviderError
from evals.runners.agent import file_tools, git, limits
from evals.runners.agent.changes import (
    Change,
    FileState,
    find_changes,
    lay_down,
    read_entry,
)
from evals.runners.agent.diff import Diff, diff
from evals.runners.answers import Answer
from evals.runners.rules import Rules
from evals.sandbox.folders import OverfullError, folders_in, temporary_home, walk
from evals.sandbox.interface import Host, Sandbox


class Workspace:
    # A turn's stored changes can stand in for its tools.
    is_replayable = True

    def __init__(
        self, home: Path, files: Mapping[str, bytes], skill_files: Mapping[str, bytes]
    ) -> None:
        self.home = home
        self.root, self.skills = folders_in(home)
        self.skill_files = skill_files
        fill(self.root, files)
        fill(self.skills, skill_files)
        git.start_repository(self.root)
        try:
            self._start = {path: read_entry(self.root / path, s) for path, s in walk(self.root)}
        except OverfullError as error:
            raise ProviderError(f"The task's starting files exceed {error}.") from error
        self._known: dict[str, FileState] = dict(self._start)

    def sandbox_under(self, rules: Rules) -> Sandbox:
        return rules.sandbox

    def host_under(self, rules: Rules) -> Host:
        return rules.host

    def with_usual_paths(self, text: str) -> str:
        """Write any other path that the skills have here as the one that is masked."""
        return text

    def read_file(self, path: str) -> str:
        return file_tools.read_file(path, self.home)

    def write_file(self, path: str, content: str) -> str:
        return file_tools.write_file(path, content, self.home)

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        return file_tools.edit_file(path, old_text, new_text, self.home)

    def finish(self) -> None:
        """Take whatever changes could not be taken along the way."""

    def tested(self, answer: Answer) -> Answer:
        """Add the result of tests that can only run while the workspace lasts."""
        return answer

    def has(self, path: str) -> bool:
        """A path that is absolute is outside it."""
        return not path.startswith("/") and os.path.lexists(self.root / path)

    def take_changes(self, most_bytes: int = limits.KEPT_BYTES) -> tuple[list[Change], str]:
        """Give the changes since the last call, and the workspace limit exceeded, if any."""
        changes, limit_met = find_changes(self.root, self._known, most_bytes)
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

    def diff(self, rendered: Collection[str]) -> Diff:
        """Diff the changes as they are stored, so that a replay gives the same diff."""
        return diff(self._start, self._known, self.home, rendered)

    def net_changes(self, is_wanted: Callable[[str], bool]) -> tuple[Change, ...]:
        """Give what leads from the starting files to the final ones."""
        paths = sorted(filter(is_wanted, self._start.keys() | self._known.keys()))
        changed = (path for path in paths if self._start.get(path) != self._known.get(path))
        return tuple(Change.of(path, self._known.get(path)) for path in changed)

    def _note(self, changes: Sequence[Change]) -> None:
        for change in changes:
            if entry := change.entry:
                self._known[change.path] = entry
            else:
                self._known.pop(change.path, None)


@contextmanager
def new_workspace(
    files: Mapping[str, bytes], skill_files: Mapping[str, bytes]
) -> Iterator[Workspace]:
    with own_home() as home:
        yield Workspace(home, files, skill_files)


@contextmanager
def own_home() -> Iterator[Path]:
    """A fault of the machine, such as a full disk, is raised so that it is never scored."""
    try:
        with temporary_home() as home:
            yield home
    except OSError as error:
        raise ProviderError(f"The agent's workspace failed: {error.strerror or error}.") from error


def fill(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise ProviderError(f"The file {name!r} would be outside the workspace.")
        if ".git" not in name.lower().split("/"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
            # Uploads have no file modes, so a script is known by its first line.
            (root / path).chmod(0o755 if data.startswith(b"#!") else 0o644)
