"""What a task's user and mocks are likely to add to an answer's calls."""

from collections.abc import Iterator, Sequence

from evals.providers.messages import Usage
from judges.tasks import Task

USUAL_USER_TURNS = 2
USUAL_SERVICE_CALLS = 3
SIMULATOR_PROMPT_TOKENS = 500
SIMULATOR_REPLY_TOKENS = 200


def with_counterparts(turns: Sequence[Usage], task: Task) -> list[Usage]:
    """Each further turn is like the last, and also reads what that one wrote."""
    more = _user_turns(task) + USUAL_SERVICE_CALLS * bool(task.mocks)
    last = turns[-1]
    later = (_with_input(last, number * last.output_tokens) for number in range(1, more + 1))
    tools = (tool for server in task.mocks.mcp.values() for tool in server.tools.values())
    declared = sum(len(tool.description) + len(tool.input_schema) for tool in tools) // 4
    return [_with_input(each, declared) for each in (*turns, *later)]


def simulator_calls(task: Task, reply_tokens: int) -> Iterator[Usage]:
    if task.user and task.user.knows:
        opening = len(task.user.knows + task.prompt) // 4
        # The last call only ends the conversation.
        for number in range(1, _user_turns(task) + 2):
            yield _call(opening + number * reply_tokens)
    if task.mocks.simulated:
        yield from (_call(number * SIMULATOR_REPLY_TOKENS) for number in range(USUAL_SERVICE_CALLS))


def _user_turns(task: Task) -> int:
    if task.user is None:
        return 0
    return len(task.user.replies) or min(task.user.max_turns, USUAL_USER_TURNS)


def _with_input(usage: Usage, tokens: int) -> Usage:
    return usage.model_copy(update={"input_tokens": usage.input_tokens + tokens})


def _call(tokens: int) -> Usage:
    return Usage(
        input_tokens=SIMULATOR_PROMPT_TOKENS + tokens, output_tokens=SIMULATOR_REPLY_TOKENS
    )
