"""An answer is what a runner produces."""

import json
from itertools import groupby
from typing import Literal

from evals.evidence.actions import Action, quoted
from evals.evidence.limits import ACTIONS_CHARACTERS, shortened
from evals.numbers import counted
from evals.providers.errors import ProviderError
from evals.providers.messages import Image, Message
from evals.workspace.changes import Change, is_work
from judges.assertions import Check
from judges.pairs import Activity
from judges.values import Text, Value


class Rendering(Value):
    """A sheet, document, deck, PDF, image or page, as a judge is shown it."""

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
        return "\n".join(filter(None, [heading, quoted(self.text), self.problem]))


class Answer(Value):
    """A refusal, an empty text and a text cut off at the limit are all answers."""

    text: Text
    stop: Literal["finished", "cut-off", "refused"]
    # An agent's answer has its changes.
    diff: Text | None = None
    # Its diff tells only of installed packages, another branch or a new worktree.
    has_only_prepared: bool = False
    # After work in the background, a client closes again. `text` begins with what it closed with.
    earlier_closing: Text = ""
    # An answer that had tools has every turn after the task. `text` is its last message.
    transcript: tuple[Message, ...] = ()
    # This names the limit that cut an agent off, in words.
    limit_met: str = ""
    activity: Activity | None = None
    # These lead from the starting files to the final ones, as far as they are kept.
    changes: tuple[Change, ...] = ()
    # If so, its workspace can be made again from them.
    changes_are_whole: bool = False
    renderings: tuple[Rendering, ...] = ()
    # These are the pictures of its HTML and SVG, whose source is in its diff or its text.
    pages: tuple[Rendering, ...] = ()
    # Only an answer that could act has these.
    actions: tuple[Action, ...] | None = None
    # A judge sees the actions in this form, without what would give the arm away.
    masked_actions: tuple[Action, ...] = ()
    # These reached a mock, from a tool or from any program. Each is a name and its arguments.
    service_calls: tuple[Text, ...] = ()
    # The mock had no reply to these.
    unmatched_calls: tuple[Text, ...] = ()
    # Its user or its mocks were asked more often than this limit allows, so it gets no score.
    endless_at: Text = ""

    @property
    def never_began(self) -> bool:
        """Whether the output limit came before any text or work, as when thinking uses it up."""
        ended_on_a_reply = not self.transcript or self.transcript[-1].role == "assistant"
        return self.stop == "cut-off" and ended_on_a_reply and self.is_blank

    @property
    def is_blank(self) -> bool:
        return not (self.text.strip() or self.diff)

    @property
    def has_changes(self) -> bool:
        return bool(self.diff) and not self.has_only_prepared

    @property
    def final_message(self) -> str:
        return self.text.removeprefix(self.earlier_closing)

    @property
    def all_messages(self) -> str:
        said = [each.text for each in self.transcript if each.role == "assistant" and each.text]
        return "\n".join(said) or self.text

    def with_activity(self, **fields: object) -> "Answer":
        changed = (self.activity or Activity()).model_copy(update=fields)
        return self.model_copy(update={"activity": changed})

    @property
    def files(self) -> dict[str, bytes]:
        """The plain files that it made or changed. Neither a name nor a content is trusted."""
        work = (each for each in self.changes if is_work(each.path) and not each.is_a_copy)
        entries = ((change.path, change.entry) for change in work)
        return {path: entry.data for path, entry in entries if entry and entry.is_plain}

    @property
    def images(self) -> list[Image]:
        return [image for each in (*self.renderings, *self.pages) for image in each.images]

    @property
    def judged_text(self) -> str:
        """The text that a judge sees. A transcript would give the arm away."""
        message = f"Final message, which is all that follows:\n{self.text}"
        shown = list(map(str, (*self.renderings, *self.pages)))
        actions = f"Actions, as they were recorded:\n{self._judged_actions or '(none)'}"
        if self.diff is None:
            parts = [*([actions] if self.actions else []), *shown]
            return "\n\n".join([*parts, message]) if parts else self.text
        changes = f"Changes:\n{self.diff or '(none)'}"
        if self.actions is None:
            return f"{changes}\n\nFinal message:\n{self.text}"
        return "\n\n".join([actions, changes, *shown, message])

    @property
    def _judged_actions(self) -> str:
        """The conversation is shown whole, and the work between its turns shares the room."""
        grouped = groupby(self.masked_actions, lambda each: each.kind == "user")
        parts = [(is_talk, "\n".join(map(str, actions))) for is_talk, actions in grouped]
        room = ACTIONS_CHARACTERS // max(1, sum(not is_talk for is_talk, _ in parts))
        return "\n".join(text if is_talk else shortened(text, room) for is_talk, text in parts)


class Answered(Value):
    """The answer step of a scored run stores this."""

    answer: Answer
    checks: tuple[Check, ...] = ()
    # The candidate took every reply from the baseline, and its tools came to the same result.
    is_the_baselines: bool = False

    def has_the_result_of(self, other: "Answered") -> bool:
        """A script may write another file and print the same. The tests' output holds times."""

        def result(each: Answered) -> list[object]:
            passes = [(check.passed, check.reward) for check in each.checks]
            return [each.answer.judged_text, each.answer.changes, passes]

        return result(self) == result(other)


class NeverBeganError(ProviderError):
    """The output limit came before any text or work, so there is nothing to score."""


class UncheckedError(Exception):
    """An answer came, and a check could not be made on it. It is kept, and gets no score."""

    def __init__(self, reason: str, answer: Answer) -> None:
        super().__init__(reason)
        self.answer = answer


class EndlessError(UncheckedError):
    """An answer kept its user or its mocks busy past their limit, so its work is not final."""
