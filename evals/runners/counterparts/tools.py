"""Chat and our agent are given a task's user and services directly, as tools."""

import json
from collections.abc import Iterator, Sequence

from evals.evidence.actions import Action, Status
from evals.evidence.calls import tidy
from evals.providers.messages import Tool, ToolCall
from evals.runners.counterparts.scene import Scene
from evals.runners.counterparts.services import ServiceCall
from evals.runners.tool_arguments import texts_given, tool_with
from evals.runners.tool_loop import ToolError
from judges.counterparts import Mocks

ASK_USER = tool_with("ask_user", "Ask the user something, and wait for their answer.", ["question"])


def service_tools(mocks: Mocks) -> Iterator[Tool]:
    for name, (server, tool) in mocks.tools_by_name.items():
        mock = mocks.mcp[server].tools[tool]
        schema = {"properties": {}} | json.loads(mock.input_schema)
        yield Tool(name=name, description=mock.description or tool, parameters=schema)


def use_service_tool(scene: Scene, call: ToolCall) -> Action | None:
    """Give None if it is no call of a mock server's tool."""
    if (found := scene.task.mocks.tools_by_name.get(call.name)) is None:
        return None
    arguments = tidy(call.arguments or "{}")
    if not _is_an_object(arguments):
        raise ToolError("The arguments must be a JSON object.")
    made = ServiceCall(service=found[0], tool=found[1], arguments=arguments)
    return made.as_action(scene.call(made))


def run_mock_command(scene: Scene, action: Action, words: Sequence[str]) -> Action:
    reply = scene.call(ServiceCall(service=words[0], arguments=" ".join(words[1:])))
    return action.ended(Status.EXITED, reply.text, exit_code=reply.exit_code)


def ask_user(scene: Scene, call: ToolCall, introduction: str) -> Action:
    """`introduction` is what the model said as it made the call."""
    question = texts_given(call, ["question"])["question"]
    said = f"{introduction.strip()}\n\n{question}".strip()
    return Action(kind="user", text=said, output=scene.answer_to(said))


def _is_an_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False
