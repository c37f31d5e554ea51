"""An action is one thing that an answer did, whichever runner gave it."""

from collections.abc import Callable
from enum import StrEnum
from typing import Literal

from evals.evidence.limits import ACTION_CHARACTERS, SERVICE_CALL_CHARACTERS, shortened
from judges.values import Text, Value, storable


class Status(StrEnum):
    """Scripts rely on these values."""

    # A command has one of these.
    EXITED = "exited"
    NOT_INSTALLED = "not-installed"
    NO_SANDBOX = "no-sandbox"
    IN_BACKGROUND = "in-background"
    # Any other action has one of these.
    DONE = "done"
    FAILED = "failed"
    # Any action may have one of these.
    REFUSED = "refused"
    STOPPED = "stopped"
    UNFINISHED = "unfinished"


_ENDINGS = {
    Status.NOT_INSTALLED: "not installed",
    Status.NO_SANDBOX: "refused",
    Status.IN_BACKGROUND: "started in the background",
    Status.DONE: "",
    Status.UNFINISHED: "still running at the end",
}
_OPENINGS = {"command": "$ ", "edit": "Edited ", "read": "Read ", "tool": "Called "}


class Action(Value):
    # A "read" only looks: at a file, a listing, a search's results or a skill.
    # In a "user" action, `text` is what the user was told, and `output` is their reply.
    kind: Literal["command", "edit", "read", "tool", "user"]
    # This is the command, the path, or the tool's name followed by its arguments as JSON.
    text: Text
    status: Status = Status.DONE
    exit_code: int | None = None
    # This names the limit that stopped it, in words.
    limit_met: Text = ""
    output: Text = ""
    # The model was shown the end of the file that it read.
    read_to_the_end: bool = False
    reached_a_mock: bool = False

    @property
    def room(self) -> int:
        """A judge is shown this much each of its text and its output."""
        return SERVICE_CALL_CHARACTERS if self.reached_a_mock else ACTION_CHARACTERS

    @property
    def was_started(self) -> bool:
        return self.status not in (Status.REFUSED, Status.NO_SANDBOX, Status.NOT_INSTALLED)

    @property
    def blames_the_machine(self) -> bool:
        """Whether it would fare otherwise once this machine is set up."""
        return self.status in (Status.NO_SANDBOX, Status.NOT_INSTALLED)

    @property
    def ending(self) -> str:
        if self.status is Status.EXITED:
            return f"exit code {self.exit_code}"
        if self.status is Status.STOPPED:
            return f"stopped at the limit of {self.limit_met}"
        return _ENDINGS.get(self.status, self.status.value)

    def ended(self, status: Status, output: str, **facts: object) -> "Action":
        return self.model_copy(update={"status": status, "output": storable(output), **facts})

    def rewritten(self, rewrite: Callable[[str], str]) -> "Action":
        return self.model_copy(update={"text": rewrite(self.text), "output": rewrite(self.output)})

    def abridged(self) -> "Action":
        """The transcript has all that the model was told. Checks need all of a command's text."""
        if self.kind == "user":
            return self
        text = self.text if self.kind == "command" else shortened(self.text, self.room)
        output = shortened(self.output, self.room) if self.kind in ("command", "tool") else ""
        return self.model_copy(update={"text": text, "output": output})

    def __str__(self) -> str:
        if self.kind == "user":
            return (
                f"Said to the user:\n{quoted(self.text)}\nThe user replied:\n{quoted(self.output)}"
            )
        first = _OPENINGS[self.kind] + "\n> ".join(self.text.splitlines())
        return "\n".join(filter(None, [first, self.ending, quoted(self.output)]))


def quoted(text: str) -> str:
    """Mark each line, so that none can pass for a record of ours."""
    return "\n".join(f"| {line}" for line in text.splitlines())
