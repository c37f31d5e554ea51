"""An answer is what a runner produces."""

import json
from typing import Literal

from evals.numbers import counted
from evals.providers.messages import Image, Message
from evals.runners.agent.changes import Change
from evals.runners.agent.limits import ACTIONS_CHARACTERS, shortened
from judges.assertions import Check
from judges.pairs import Activity
from judges.values import Text, Value


class Action(Value):
    """An action is a command or an edit, with what would give the arm away masked."""

    kind: Literal["command", "edit"]
    # This is the command, or the path that was edited.
    text: Text
    # This says how it ended in a few words, as in "exit code 1" or "refused".
    ending: Text = ""
    output: Text = ""
    # Assertions see the command with the paths of the skill's scripts still in it.
    unmasked: Text = ""
    was_started: bool = True

    def __str__(self) -> str:
        first = "$ " if self.kind == "command" else "Edited "
        lines = [first + "\n> ".join(self.text.splitlines()), self.ending, _barred(self.output)]
        return "\n".join(filter(None, lines))


class Rendering(Value):
    """A sheet, document, deck, PDF or image, as a judge is shown it."""

    path: Text
    text: Text = ""
    # We encoded these ourselves, so they hold pixels and nothing else.
    images: tuple[Image, ...] = ()
    # Its text says little, so a judge that takes no images has not seen it.
    is_a_picture: bool = False
    # A damaged file has been seen for what it is. Its text says what is wrong with it.
    is_damaged: bool = False
    # This says why some or all of it could not be shown.
    problem: Text = ""

    def __str__(self) -> str:
        images = f", with {counted(len(self.images), 'image')}" if self.images else ""
        heading = f"The file {json.dumps(self.path, ensure_ascii=False)}{images}:"
        return "\n".join(filter(None, [heading, _barred(self.text), self.problem]))


class Answer(Value):
    """A refusal, an empty text and a text cut off at the limit are all answers."""

    text: Text
    stop: Literal["finished", "cut-off", "refused"]
    # An agent's answer has its changes.
    diff: Text | None = None
    # An answer that had tools has every turn after the task. `text` is its last message.
    transcript: tuple[Message, ...] = ()
    # This names the limit that cut an agent off, in words.
    limit_met: str = ""
    activity: Activity | None = None
    # These lead from the starting files to the final ones. The first release's agent has none.
    changes: tuple[Change, ...] = ()
    # Hidden tests may look at its commits.
    git_changes: tuple[Change, ...] = ()
    renderings: tuple[Rendering, ...] = ()
    # Only an answer that could act has these.
    actions: tuple[Action, ...] | None = None
    # A machine's tests ran while it lasted.
    test_result: Check | None = None

    hashed_at_default = ("diff", "transcript", "limit_met")

    @property
    def never_began(self) -> bool:
        """Whether the output limit came before any text or work, as when thinking uses it up."""
        ended_on_a_reply = not self.transcript or self.transcript[-1].role == "assistant"
        return self.stop == "cut-off" and ended_on_a_reply and self.is_blank

    @property
    def is_blank(self) -> bool:
        return not (self.text.strip() or self.diff)

    def having(self, **activity: object) -> "Answer":
        """Give it with these fields of its activity set."""
        changed = (self.activity or Activity()).model_copy(update=activity)
        return self.model_copy(update={"activity": changed})

    @property
    def files(self) -> dict[str, bytes]:
        """The plain files that it made or changed. Neither a name nor a content is trusted."""
        entries = ((change.path, change.entry) for change in self.changes)
        return {path: entry.data for path, entry in entries if entry and entry.is_plain}

    @property
    def images(self) -> list[Image]:
        return [image for each in self.renderings for image in each.images]

    @property
    def judged_text(self) -> str:
        """The text that a judge sees. A transcript would give the arm away."""
        if self.diff is None:
            return self.text
        changes = f"Changes:\n{self.diff or '(none)'}"
        if self.actions is None:
            return f"{changes}\n\nFinal message:\n{self.text}"
        actions = shortened("\n".join(map(str, self.actions)), ACTIONS_CHARACTERS)
        parts = [f"Actions, as they were recorded:\n{actions or '(none)'}", changes]
        message = f"Final message, which is all that follows:\n{self.text}"
        return "\n\n".join([*parts, *map(str, self.renderings), message])


class UncheckedError(Exception):
    """An answer came, and a check could not be made on it. It is kept, and gets no score."""

    def __init__(self, reason: str, answer: Answer) -> None:
        super().__init__(reason)
        self.answer = answer


def _barred(text: str) -> str:
    """Mark each line, so that none can pass for a record of ours."""
    return "\n".join(f"| {line}" for line in text.splitlines())
