"""A task's mock commands and servers, for the length of one answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evals.evidence.actions import Action, Status
from evals.providers.errors import ProviderError
from evals.runners.counterparts.simulator import Simulator
from judges import js_regex
from judges.counterparts import MockReply, Mocks, tool_name
from judges.values import Text, Value

MOST_CALLS = 1000
MOST_SIMULATED_CALLS = 50
# A model is not told that the service is a mock, or it would treat the task as a test.
UNAVAILABLE = MockReply(text="This call is not available here.", exit_code=1)


class ServiceCall(Value):
    # This names a command, or a server.
    service: Text
    tool: Text = ""
    # These are a command's words, with what was piped to it, or a tool's JSON.
    arguments: Text

    @property
    def name(self) -> str:
        return tool_name(self.service, self.tool) if self.tool else self.service

    def __str__(self) -> str:
        return f"{self.name} {self.arguments}".rstrip()

    def as_action(self, reply: MockReply) -> Action:
        status = Status.FAILED if reply.exit_code else Status.DONE
        return Action(kind="tool", text=str(self), reached_a_mock=True).ended(status, reply.text)


@dataclass
class Services:
    mocks: Mocks
    simulator: Simulator | None
    answered: list[tuple[ServiceCall, MockReply]] = field(default_factory=list)
    unmatched: list[ServiceCall] = field(default_factory=list)
    # This names the limit past which they were still called, in words.
    limit_met: str = ""
    # These are the replies that serve once and have done so, by their tool and their place.
    _used_up: set[tuple[str, int]] = field(default_factory=set)
    _simulated: int = 0

    def reply_to(self, call: ServiceCall) -> MockReply:
        if len(self.answered) >= MOST_CALLS:
            self.limit_met = f"{MOST_CALLS:,} calls to mocks"
        if self.limit_met:
            return UNAVAILABLE
        reply = self._fixed(call) or self._made_up(call)
        if reply is None:
            self.unmatched.append(call)
        self.answered.append((call, reply or UNAVAILABLE))
        return reply or UNAVAILABLE

    def _fixed(self, call: ServiceCall) -> MockReply | None:
        mocks = self.mocks
        mock = (
            mocks.mcp[call.service].tools[call.tool] if call.tool else mocks.commands[call.service]
        )
        for place, reply in enumerate(mock.replies):
            if (call.name, place) not in self._used_up and _matches(reply, call):
                if reply.once:
                    self._used_up.add((call.name, place))
                return reply
        return None

    def _made_up(self, call: ServiceCall) -> MockReply | None:
        if not (self.mocks.mcp if call.tool else self.mocks.commands)[call.service].about:
            return None
        if self._simulated >= MOST_SIMULATED_CALLS:
            self.limit_met = f"{MOST_SIMULATED_CALLS} calls that the simulator answers"
            return UNAVAILABLE
        assert self.simulator
        self._simulated += 1
        history = [*self._history_of(call), ("call", str(call))]
        made = self.simulator.as_a_service(list(description_of(self.mocks, call)), history)
        return MockReply(text=made.output, exit_code=made.exit_code)

    def _history_of(self, call: ServiceCall) -> Iterator[tuple[str, str]]:
        for earlier, reply in self.answered:
            if (earlier.service, bool(earlier.tool)) == (call.service, bool(call.tool)):
                yield from (("call", str(earlier)), ("reply", _with_its_ending(reply)))


def description_of(mocks: Mocks, call: ServiceCall) -> Iterator[tuple[str, str]]:
    """Give what the simulator is told of the service that is called."""
    if not call.tool:
        command = mocks.commands[call.service]
        yield from (("command", call.service), ("about", command.about))
        yield from _fixed_replies(call.service, command.replies)
        return
    server = mocks.mcp[call.service]
    called = server.tools[call.tool]
    yield from (("server", call.service), ("about", server.about))
    yield "tool", f"{call.name}\n{called.description}\n{called.input_schema}"
    for name, tool in sorted(server.tools.items()):
        yield from _fixed_replies(tool_name(call.service, name), tool.replies)


def _fixed_replies(name: str, replies: Sequence[MockReply]) -> Iterator[tuple[str, str]]:
    for reply in replies:
        calls = f"calls of {name} that match {reply.match}" if reply.match else f"calls of {name}"
        yield (
            "fixed-reply",
            f"To {'the first of the ' * reply.once}{calls}:\n{_with_its_ending(reply)}",
        )


def _with_its_ending(reply: MockReply) -> str:
    return f"{reply.text}\n(It failed, with {reply.exit_code}.)" if reply.exit_code else reply.text


def _matches(reply: MockReply, call: ServiceCall) -> bool:
    try:
        return js_regex.found(reply.match, call.arguments)
    except js_regex.PatternError as error:
        raise ProviderError(f"in the mock of {call.service}, {error}") from error
