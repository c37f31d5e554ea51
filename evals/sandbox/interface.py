"""What every sandbox offers, and what a command is told in any of them."""

import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from evals.sandbox.toolchain import Toolchain

GIT_IDENTITY = {
    "GIT_AUTHOR_NAME": "Agent",
    "GIT_AUTHOR_EMAIL": "agent@example.invalid",
    "GIT_COMMITTER_NAME": "Agent",
    "GIT_COMMITTER_EMAIL": "agent@example.invalid",
}
# A command gets these variables, and besides them only PATH and HOME.
COMMAND_ENVIRONMENT = GIT_IDENTITY | {
    "LANG": "C.UTF-8",
    "USER": "agent",
    "TERM": "dumb",
    "NO_COLOR": "1",
    # Python would trust stale bytecode after an edit of the same size in the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
}


class CommandResult(NamedTuple):
    output: bytes
    exit_code: int
    # This names the limit at which the command was stopped, in words.
    limit_met: str = ""


class Hosting(NamedTuple):
    """A hosted program runs until it ends or is stopped. One loopback port is its only way out."""

    environment: Mapping[str, str]
    # These are further files and folders that it can read, by their paths inside.
    read_only: Mapping[str, Path]
    standard_input: bytes
    port: int
    # This is handed each connection to that port, and must close it.
    on_connection: Callable[[socket.socket], None]
    stop: threading.Event


class HostedResult(NamedTuple):
    command: CommandResult
    # This is the end of its standard error, which is kept out of its output.
    complaint: str


class Sandbox(Protocol):
    """A sandbox is made with the toolchain that its commands may use."""

    toolchain: Toolchain

    def why_unavailable(self) -> str:
        """Say why it cannot be used on this machine and what to do, or "" if it can."""

    def run(self, words: Sequence[str], home: Path, seconds: float) -> CommandResult:
        """Run one command in the workspace of `home`, and leave no process behind.

        A sandbox that fails raises ProviderError, so that its fault is never scored.
        """


class Host(Sandbox, Protocol):
    """Such a sandbox can also hold a program that talks to the outside, such as a real client."""

    def why_unable_to_host(self) -> str: ...

    def host(self, words: Sequence[str], home: Path, hosting: Hosting) -> HostedResult: ...
