"""What every workspace offers, whichever sandbox is behind it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from evals.providers.errors import ProviderError
from evals.workspace.changes import Changes
from evals.workspace.folders import HOME_PATH, folders_in
from evals.workspace.network.router import Taker
from evals.workspace.processes import CommandResult
from evals.workspace.spec import WorkspaceSpec
from evals.workspace.toolchain import Toolchain


class PathError(Exception):
    """A path cannot be used as was asked. The fault is the caller's, and not the machine's."""


class FileContent(NamedTuple):
    # This may be only its beginning.
    data: bytes
    size: int


class Outlet(NamedTuple):
    """A sandbox's only way out is one loopback port."""

    port: int
    on_connection: Taker


class Bridge(NamedTuple):
    """With this, scripts of ours in a workspace can talk to the worker."""

    # These lead the PATH, by their names.
    programs: Mapping[str, bytes] = {}
    channels: Mapping[str, Taker] = {}
    # The thread that waits for a command keeps calling this. The command's clock stops meanwhile.
    attend: Callable[[], None] = lambda: None


class Hosting(NamedTuple):
    """A hosted program runs until it ends or is stopped."""

    environment: Mapping[str, str]
    # These are further files and folders that it can read, by their paths inside.
    read_only: Mapping[str, Path]
    standard_input: bytes
    outlet: Outlet
    stop: threading.Event
    # This is handed the program's output as it comes.
    on_output: Callable[[bytes], None] = lambda _: None
    # Where HOME stays the image's, these variables lead it to its own folders in `hosted_home`.
    own_folders: Mapping[str, str] = {}


class Workspace(ABC):
    """Paths are those that a command sees. A relative one starts at the working folder.

    A sandbox that fails raises ProviderError, so that its fault is never scored.
    """

    # A hosted program keeps its own files here, and they are thrown away.
    hosted_home = HOME_PATH

    def __init__(self, spec: WorkspaceSpec, home: Path, skill_folders: Mapping[str, str]) -> None:
        """`home` is a private folder of this machine. `skill_folders` are by the skills' names."""
        self.spec = spec
        self.home = home
        self.root, self.skills = folders_in(home)
        # These are other paths at which skills are found, each with the usual path for it.
        self.skill_aliases: dict[str, str] = {}
        # This names the limit that its files were over when its latest command ended.
        self.limit_met = ""

    @property
    def starting_paths(self) -> Collection[str]:
        return self.spec.files

    @property
    def refused_hosts(self) -> frozenset[str]:
        """Its commands asked for these, or its hidden tests did once they have begun."""
        return frozenset()

    @classmethod
    @abstractmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        """Say why no command can run on this machine and what to do, or "" if one can."""

    @classmethod
    def why_unable_to_host(cls, toolchain: Toolchain) -> str:
        return cls.why_unavailable(toolchain)

    @abstractmethod
    def run(self, words: Sequence[str], seconds: float) -> CommandResult: ...

    @abstractmethod
    def host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        """Run a program that talks to the outside, such as a real client."""

    def connect(self, bridge: Bridge) -> None:
        """The bridge lasts until the hidden tests begin."""
        raise ProviderError("A task that keeps one container can have no user and no mocks.")

    @abstractmethod
    def has(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str, most_bytes: int) -> FileContent | list[str]:
        """Give a file's content, or the paths in a folder."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None: ...

    @abstractmethod
    def put(self, files: Mapping[str, bytes]) -> None:
        """Add a suite's files, in place of whatever has their paths."""

    @abstractmethod
    def changes(self, most_bytes: int) -> Changes:
        """Compare it with its starting state, and keep this much of what is new."""

    @abstractmethod
    def for_tests(self) -> AbstractContextManager["Workspace"]:
        """Give it as the answer left it. The answer is then over."""

    def close(self) -> None:  # noqa: B027
        """End whatever lasts from one command to the next."""
