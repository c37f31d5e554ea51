"""An answer made in turns: the model calls tools in a workspace until it has no more to do."""

from collections.abc import Mapping
from typing import Protocol

from pydantic import JsonValue

from evals.providers.errors import ProviderError
from evals.providers.messages import Message, Reply, Request
from evals.runners import chat
from evals.runners.agent import limits, tools
from evals.runners.agent.file_tools import listing
from evals.runners.agent.tools import Observations
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from evals.runners.rules import Rules
from evals.sandbox.folders import temporary_home
from judges.tasks import Task


class Door(Protocol):
    def ask(self, request: Request) -> Reply: ...

    @property
    def observations(self) -> JsonValue: ...

    def keep(self, observations: JsonValue) -> None: ...


def request(task: Task, arm: Arm, model: str, max_tokens: int, rules: Rules) -> Request:
    *earlier, last = chat.conversation(task)
    text = f"{last.text}\n\n<workspace-files>\n{listing(task.files)}\n</workspace-files>"
    return Request(
        model=model,
        system=arm.system,
        messages=(*earlier, Message(role="user", text=text)),
        max_tokens=max_tokens,
        tools=tools.offered(rules),
    )


def answer(
    first: Request,
    files: Mapping[str, bytes],
    skill_files: Mapping[str, bytes],
    rules: Rules,
    door: Door,
) -> Answer:
    """`files` are named by their paths in the workspace; `skill_files` by `readable_files`."""
    try:
        with temporary_home() as home:
            return _converse(first, Workspace(home, files, skill_files), rules, door)
    except OSError as error:
        raise ProviderError(f"The agent's workspace failed: {error.strerror or error}.") from error


def _converse(first: Request, workspace: Workspace, rules: Rules, door: Door) -> Answer:
    transcript: list[Message] = []
    turns: list[Observations] = []
    limit_met = ""
    while not limit_met:
        reply = door.ask(first.model_copy(update={"messages": (*first.messages, *transcript)}))
        transcript.append(reply.as_message())
        if reply.stop == "cut-off":
            limit_met = f"{first.max_tokens:,} tokens in a reply"
        if reply.stop != "finished" or not reply.tool_calls:
            break
        turns.append(_observe(reply, workspace, rules, rules.max_seconds - _seconds(turns), door))
        transcript.append(Message(role="user", text="", tool_results=turns[-1].results))
        limit_met = _limit_met(turns, rules)
    return Answer.model_validate(
        {
            "text": reply.text,
            "stop": "cut-off" if limit_met else reply.stop,
            "diff": workspace.diff(),
            # An echo is of use only to the provider, in the next request.
            "transcript": [message.model_copy(update={"echo": ""}) for message in transcript],
            "limit_met": limit_met,
        }
    )


def _observe(
    reply: Reply, workspace: Workspace, rules: Rules, seconds_left: float, door: Door
) -> Observations:
    if door.observations is not None:
        turn = Observations.model_validate(door.observations)
        workspace.restore(turn.changes)
    else:
        turn = tools.carry_out(reply.tool_calls, workspace, rules, seconds_left)
        door.keep(turn.model_dump(mode="json"))
    return turn


def _seconds(turns: list[Observations]) -> float:
    return sum(turn.milliseconds for turn in turns) / 1000


def _limit_met(turns: list[Observations], rules: Rules) -> str:
    """Decided from what is stored, so that a replay ends at the same turn."""
    if turns[-1].limit_met:
        return turns[-1].limit_met
    if _seconds(turns) >= rules.max_seconds:
        return f"{rules.max_seconds:g} seconds"
    if sum(len(each.text) for turn in turns for each in turn.results) > limits.RESULTS_CHARACTERS:
        return f"{limits.RESULTS_CHARACTERS:,} characters of tool output"
    return f"{rules.max_turns} turns" if len(turns) >= rules.max_turns else ""
