"""A model calls tools, turn after turn, until it has its final message."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evals.evidence.answer import Answer
from evals.providers.messages import Message, Reply, Request, ToolCall, ToolResult
from evals.runners.caller import ModelCaller
from evals.runners.limits import output_limit

CALLS_IN_A_TURN = 25
TOO_MANY_CALLS = f"Not run: a turn has at most {CALLS_IN_A_TURN} calls."
# This limits all of an answer's tool results together, which must fit a model's context.
RESULTS_CHARACTERS = 400_000


class ToolError(Exception):
    """The model's mistake, which it is told and may put right."""


class ToolTurn(NamedTuple):
    results: tuple[ToolResult, ...]
    # This names a limit of the tools' own that ends the answer, in words.
    limit_met: str = ""
    # The user answered in it. They have a limit of their own, so that takes nothing from the work.
    was_the_users: bool = False


def converse(
    first: Request,
    caller: ModelCaller,
    use_tools: Callable[[Reply], ToolTurn],
    max_turns: int,
    reply_to: Callable[[str], str | None],
) -> Answer:
    """`reply_to` gives what the user says to a final message, if anything."""
    transcript: list[Message] = []
    limit_met, turns_of_work = "", 0
    while not limit_met:
        reply = caller.ask(first.model_copy(update={"messages": (*first.messages, *transcript)}))
        transcript.append(reply.as_message())
        if reply.stop == "cut-off":
            limit_met = output_limit(first.max_tokens, is_one_of_several_replies=True)
        if reply.stop != "finished":
            break
        if not reply.tool_calls:
            # No provider takes an empty message back.
            if not reply.text.strip() or (said := reply_to(reply.text)) is None:
                break
            transcript.append(Message(role="user", text=said))
            continue
        turn = use_tools(reply)
        transcript.append(Message(role="user", text="", tool_results=turn.results))
        turns_of_work += not turn.was_the_users
        limit_met = turn.limit_met or _limit_met(transcript, turns_of_work, max_turns)
    return Answer.model_validate(
        {
            "text": reply.text,
            "stop": "cut-off" if limit_met else reply.stop,
            # An echo is of use only to the provider, in the next request.
            "transcript": [message.model_copy(update={"echo": ""}) for message in transcript],
            "limit_met": limit_met,
        }
    )


def result_of(call: ToolCall, number: int, use: Callable[[ToolCall], str]) -> ToolResult:
    """Carry out a turn's call of this number, from 0."""
    try:
        if number >= CALLS_IN_A_TURN:
            raise ToolError(TOO_MANY_CALLS)
        return ToolResult(call_id=call.id, name=call.name, text=use(call))
    except ToolError as error:
        return ToolResult(call_id=call.id, name=call.name, text=str(error), is_error=True)


def _limit_met(transcript: Sequence[Message], turns_of_work: int, max_turns: int) -> str:
    results = (result for message in transcript for result in message.tool_results)
    if sum(len(result.text) for result in results) > RESULTS_CHARACTERS:
        return f"{RESULTS_CHARACTERS:,} characters of tool output"
    return f"{max_turns} turns" if turns_of_work >= max_turns else ""


def unknown_tools(first: Request, answer: Answer) -> set[str]:
    called = {call.name for message in answer.transcript for call in message.tool_calls}
    return called - {tool.name for tool in first.tools}
