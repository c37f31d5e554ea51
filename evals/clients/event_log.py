"""A client's events become a transcript and actions, as our own agent's turns do."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evals.evidence.actions import Action, Status
from evals.evidence.limits import OUTPUT_CHARACTERS, shortened
from evals.providers.messages import Json, Message, ToolCall, ToolResult


class Question(NamedTuple):
    """A client's question tool waits for the answer to this."""

    text: str
    # This turns the answer into the client's next input.
    reply: Callable[[str], bytes]


class HookRun(NamedTuple):
    event: str
    exit_code: int
    errors: str


@dataclass
class EventLog:
    transcript: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    # This is its latest message for the user, after those that have ended a turn unanswered.
    text: str = ""
    # `text` begins with this, if it has more than its latest message.
    earlier_closing: str = ""
    has_finished: bool = False
    # It has given up on a reply that kept meeting the output limit.
    is_cut_off: bool = False
    # In a conversation, it has ended its turn and waits for the user.
    is_idle: bool = False
    session_id: str = ""
    # This turn's messages that may have been its last, each with what it said just before.
    closing_messages: dict[str, str] = field(default_factory=dict)
    # It has used a question tool that does not wait for the answer.
    has_asked_in_passing: bool = False
    questions: list[Question] = field(default_factory=list)
    # It waits for these as its input, and they need nobody's answer.
    acknowledgements: list[bytes] = field(default_factory=list)
    missing_tools: set[str] = field(default_factory=set)
    hooks: list[HookRun] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    # It may leave a subagent's commands out of its events.
    has_unseen_actions: bool = False
    # These calls have no result yet. Each has its tool's name, and what it set out to do.
    open_calls: dict[str, tuple[str, Sequence[Action]]] = field(default_factory=dict)
    # These calls go on after their results, and end later or never.
    in_background: set[str] = field(default_factory=set)
    # This is where each call's first action is among the actions.
    _places: dict[str, int] = field(default_factory=dict)
    # Its next message is the rest of this one, which met the output limit.
    _beginning: str = ""
    _latest: str = ""
    # Work that ends in the background starts another turn, so one prompt can get several of these.
    _last_words: list[str] = field(default_factory=list)

    def say(self, text: str) -> None:
        self.transcript.append(Message(role="assistant", text=text))
        self._latest = self._beginning + text
        self._show([*self._last_words, self._latest])

    def await_the_rest(self) -> None:
        """A reply may have been cut off before it said anything."""
        if any(each.role == "assistant" and each.text for each in self.transcript[-1:]):
            self._beginning = self._latest

    def finish(self, last_words: str) -> None:
        self._last_words.append((self._beginning + last_words).strip())
        self._show(self._last_words)
        self._beginning, self.has_finished = "", True

    def _show(self, messages: Iterable[str]) -> None:
        *earlier, last = _distinct(messages) or [""]
        self.earlier_closing = "".join(f"{each}\n\n" for each in earlier)
        self.text = self.earlier_closing + last

    def ask(self, questions: Iterable[str], reply: Callable[[str], bytes]) -> None:
        """The user reads what it has said together with the questions."""
        self.questions.append(Question("\n\n".join(_distinct([self.text, *questions])), reply))
        self.text, self.earlier_closing, self._last_words = "", "", []

    def hear(self, reply: str) -> None:
        """Note the user's next message."""
        self.transcript.append(Message(role="user", text=reply))
        self.text, self.earlier_closing, self._last_words = "", "", []
        self.has_finished, self.closing_messages = False, {}

    def call(self, call_id: str, name: str, arguments: Json, *meant: Action) -> None:
        """A call that is no command, edit or reading is recorded by its name and arguments."""
        self._beginning = ""
        call = ToolCall(id=call_id, name=name, arguments=json.dumps(arguments, ensure_ascii=False))
        self.transcript.append(Message(role="assistant", text="", tool_calls=(call,)))
        self.open_calls[call_id] = (
            name,
            meant or [Action(kind="tool", text=f"{name} {call.arguments}")],
        )

    def answer(
        self,
        call_id: str,
        status: Status,
        output: str,
        exit_code: int | None = None,
        **more: object,
    ) -> None:
        name, meant = self.open_calls.pop(call_id)
        ended = [each.ended(status, output, exit_code=exit_code, **more) for each in meant]
        self._places[call_id] = len(self.actions)
        self.actions += ended
        is_error = bool(exit_code) or status not in (
            Status.DONE,
            Status.EXITED,
            Status.IN_BACKGROUND,
        )
        told = [ended[0].ending.capitalize() if is_error else "", output]
        text = shortened("\n".join(filter(None, told)), OUTPUT_CHARACTERS)
        result = ToolResult(call_id=call_id, name=name, text=text, is_error=is_error)
        self.transcript.append(Message(role="user", text="", tool_results=(result,)))

    def conclude(self, call_id: str, status: Status, output: str, exit_code: int | None) -> None:
        """Note how a call ended that had gone on in the background."""
        place = self._places.get(call_id)
        if place is not None and self.actions[place].status is Status.IN_BACKGROUND:
            self.actions[place] = self.actions[place].ended(status, output, exit_code=exit_code)

    def close(self, limit_met: str) -> None:
        """Note what was still running at the end, and the limit that ended it, if one did."""
        status = Status.STOPPED if limit_met else Status.UNFINISHED
        for call_id in list(self.open_calls):
            self.answer(call_id, status, "", limit_met=limit_met)
        if limit_met:
            self.transcript.append(
                Message(role="user", text=f"Stopped at the limit of {limit_met}.")
            )


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(texts)))
