"""A scene is one answer's dealings with its task's user and services, and the record of them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from evals.evidence.actions import Action
from evals.evidence.answer import Answer
from evals.evidence.calls import lack_of
from evals.evidence.shell import invocations_in
from evals.runners.counterparts.services import ServiceCall, Services
from evals.runners.counterparts.simulator import Simulator
from evals.runners.counterparts.user import UserRole
from judges.counterparts import MockReply
from judges.pairs import Activity
from judges.questions import task_blocks
from judges.tasks import Task
from judges.values import Value

NOBODY_ANSWERS = "The user is not available. Go on as you think best."


class Dealing(Value):
    """This is one thing that was put to the user or to a service."""

    # The answer had finished this many actions of its own by then.
    position: int
    # It is either a call, or a question that a tool asked.
    request: ServiceCall | str


class _Entry(NamedTuple):
    action: Action
    call: ServiceCall | None = None


class Scene:
    def __init__(self, task: Task, simulator: Simulator | None = None) -> None:
        self.task = task
        self._user = UserRole(task.user, task_blocks(task), simulator) if task.user else None
        self._services = Services(task.mocks, simulator)
        # The runner keeps this at the number of actions that it has recorded.
        self.position = 0
        self.dealings: list[Dealing] = []
        # Its replies have taken this long, which is no time of the answer's own.
        self.seconds = 0.0
        self._entries: defaultdict[int, list[_Entry]] = defaultdict(list)
        self.has_asked_in_vain = False

    @property
    def limit_met(self) -> str:
        return (self._user.limit_met if self._user else "") or self._services.limit_met

    def reply_to(self, message: str) -> str | None:
        """Give what the user says to a message that ends a turn, or None if that is the end."""
        return self._ask_the_user(message, must_answer=False)

    def answer_to(self, question: str) -> str:
        """Give what a question tool returns."""
        self.dealings.append(Dealing(position=self.position, request=question))
        answer = self._ask_the_user(question, must_answer=True)
        self.has_asked_in_vain |= answer is None
        return NOBODY_ANSWERS if answer is None else answer

    def call(self, call: ServiceCall) -> MockReply:
        is_over = bool(self._services.limit_met)
        with self._timed():
            reply = self._services.reply_to(call)
        if not is_over:
            self.dealings.append(Dealing(position=self.position, request=call))
            self._entries[self.position].append(_Entry(call.as_action(reply), call))
        return reply

    def repeat(self, dealings: Iterable[Dealing]) -> None:
        """Bring it to where a stored turn left it. The simulator's calls are stored too."""
        for each in dealings:
            self.position = each.position
            if isinstance(each.request, ServiceCall):
                self.call(each.request)
            else:
                self.answer_to(each.request)

    def recorded_in(self, answer: Answer, missing_tools: Iterable[str]) -> Answer:
        turns = len(self._user.turns) if self._user else 0
        activities = [
            lack_of(missing_tools, has_a_user=bool(self._user), was_answered=bool(turns)),
            Activity(awaits_a_reply=self.has_asked_in_vain, user_turns=turns),
        ]
        fields: dict[str, object] = {
            "service_calls": tuple(str(call) for call, _ in self._services.answered),
            "unmatched_calls": tuple(dict.fromkeys(map(str, self._services.unmatched))),
            "endless_at": self.limit_met,
        }
        if self._entries:
            fields["actions"] = tuple(self._merged_with(answer.actions or ()))
        if (activity := Activity.combined(activities)) != Activity():
            fields["activity"] = Activity.combined([answer.activity or Activity(), activity])
        return answer.model_copy(update=fields)

    def _ask_the_user(self, said: str, *, must_answer: bool) -> str | None:
        with self._timed():
            turn = self._user.reply_to(said, must_answer=must_answer) if self._user else None
        if turn:
            self._entries[self.position].append(_Entry(turn))
        return turn.output if turn else None

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.seconds += time.monotonic() - start

    def _merged_with(self, actions: Sequence[Action]) -> Iterator[Action]:
        """Add the user's turns, and the calls that a script or a subagent made unseen."""
        tools = {name for each in actions if each.kind == "tool" for name in _names_in(each)}
        mocked = {call.name for call, _ in self._services.answered}
        for position, action in enumerate(actions):
            entries = self._entries.get(position, ())
            yield from (each.action for each in entries if not each.call)
            own = _names_in(action)
            if action.kind != "user":
                yield action.model_copy(update={"reached_a_mock": True}) if own & mocked else action
            shown = tools | own
            yield from (
                each.action for each in entries if each.call and each.call.name not in shown
            )
        yield from (each.action for each in self._entries.get(len(actions), ()))


def _names_in(action: Action) -> set[str]:
    """Give the tool or the programs that an action plainly calls."""
    if action.kind == "command":
        return {each.program for each in invocations_in(action.text)}
    return {action.text.partition(" ")[0]} if action.kind == "tool" else set()
