"""Our own tools take only texts. This module declares them, and reads what a model gave."""

import shlex
from collections.abc import Callable, Sequence

from pydantic import TypeAdapter, ValidationError

from evals.evidence.shell import needs_a_shell
from evals.providers.messages import Tool, ToolCall
from evals.runners.tool_loop import ToolError

_ARGUMENTS = TypeAdapter(dict[str, object])


def tool_with(name: str, description: str, parameters: Sequence[str]) -> Tool:
    return Tool(
        name=name,
        description=description,
        parameters={
            "type": "object",
            "properties": {parameter: {"type": "string"} for parameter in parameters},
            "required": [*parameters],
        },
    )


def texts_given(call: ToolCall, names: Sequence[str]) -> dict[str, str]:
    try:
        given = _ARGUMENTS.validate_json(call.arguments)
    except ValidationError:
        given = {}
    arguments = {name: value for name in names if isinstance(value := given.get(name), str)}
    if len(arguments) < len(names):
        raise ToolError(f"The arguments must be a JSON object with text for: {', '.join(names)}.")
    return arguments


def words_of_one_program(command: str, is_allowed: Callable[[str], bool], advice: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {error}.") from error
    if not words:
        raise ToolError("The command is empty.")
    if not is_allowed(words[0]):
        raise ToolError(f"`{words[0]}` is not allowed. {advice}")
    if needs_a_shell(command):
        raise ToolError("There is no shell: give one program, without pipes or redirection.")
    return words
