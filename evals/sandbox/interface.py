"""What every sandbox offers, and what a command is told in any of them."""

from collections.abc import Sequence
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


class Sandbox(Protocol):
    """A sandbox is made with the toolchain that its commands may use."""

    toolchain: Toolchain

    def why_unavailable(self) -> str:
        """Say why it cannot be used on this machine and what to do, or "" if it can."""

    def run(self, words: Sequence[str], home: Path, seconds: float) -> CommandResult:
        """Run one command in the workspace of `home`, and leave no process behind.

        A sandbox that fails raises ProviderError, so that its fault is never scored.
        """
