"""The agent's loop: the model calls tools in a workspace until it has no more to do."""

from collections.abc import Mapping

from evals.providers.errors import ProviderError
from evals.providers.messages import Message, Reply, Request
from evals.runners.agent import limits, tools
from evals.runners.agent.tools import Observations
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.interface import ModelCaller
from evals.runners.rules import Rules
from evals.sandbox.folders import temporary_home


def answer(
    first: Request,
    files: Mapping[str, bytes],
    skill_files: Mapping[str, bytes],
    rules: Rules,
    caller: ModelCaller,
) -> Answer:
    """Let the model work on a task in a new workspace.

    `files` are keyed by their paths in the workspace, and `skill_files` as `readable_files` gives
    them.
    """
    try:
        with temporary_home() as home:
            return _converse(first, Workspace(home, files, skill_files), rules, caller)
    except OSError as error:
        raise ProviderError(f"The agent's workspace failed: {error.strerror or error}.") from error


def _converse(first: Request, workspace: Workspace, rules: Rules, caller: ModelCaller) -> Answer:
    transcript: list[Message] = []
    turns: list[Observations] = []
    limit_met = ""
    while not limit_met:
        reply = caller.ask(first.model_copy(update={"messages": (*first.messages, *transcript)}))
        transcript.append(reply.as_message())
        if reply.stop == "cut-off":
            limit_met = f"{first.max_tokens:,} tokens in a reply"
        if reply.stop != "finished" or not reply.tool_calls:
            break
        turns.append(_observe(reply, workspace, rules, rules.max_seconds - _seconds(turns), caller))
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
    reply: Reply, workspace: Workspace, rules: Rules, seconds_left: float, caller: ModelCaller
) -> Observations:
    if turn := caller.saved_tool_results(Observations):
        workspace.restore(turn.changes)
    else:
        turn = tools.carry_out(reply.tool_calls, workspace, rules, seconds_left)
        caller.save_tool_results(turn)
    return turn


def _seconds(turns: list[Observations]) -> float:
    return sum(turn.milliseconds for turn in turns) / 1000


def _limit_met(turns: list[Observations], rules: Rules) -> str:
    """Name the limit that was met, if any. Only stored facts count, so a replay ends alike."""
    if turns[-1].limit_met:
        return turns[-1].limit_met
    if _seconds(turns) >= rules.max_seconds:
        return f"{rules.max_seconds:g} seconds"
    if sum(len(each.text) for turn in turns for each in turn.results) > limits.RESULTS_CHARACTERS:
        return f"{limits.RESULTS_CHARACTERS:,} characters of tool output"
    return f"{rules.max_turns} turns" if len(turns) >= rules.max_turns else ""
