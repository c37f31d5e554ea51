"""The agent's tools: how they are offered, and how one turn's calls are carried out."""

import time
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from evals.providers.messages import Tool, ToolCall, ToolResult
from evals.runners import limits
from evals.runners.changes import Change
from evals.runners.commands import run_command, what_may_run
from evals.runners.files import ToolError, read_file, write_file
from evals.runners.rules import Rules
from evals.runners.workspace import Workspace
from judges.values import Value

_PARAMETERS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "run_command": ("command",),
}
_ARGUMENTS = TypeAdapter(dict[str, object])


class Observations(Value):
    """All that a turn's tools did, so that a replay need not run them."""

    results: tuple[ToolResult, ...]
    changes: tuple[Change, ...]
    # Whole, because a database may hand a fraction back in another form.
    milliseconds: int
    limit_met: str = ""


def offered(rules: Rules) -> tuple[Tool, ...]:
    descriptions = {
        "read_file": "Read a text file, or list the files under a folder, such as `.`.",
        "write_file": "Create a file, or replace all its content. Missing folders are made.",
        "run_command": (
            "Run one program in the workspace, and get its exit code and output. There is no"
            f" shell, so no pipes, redirection, wildcards or variables. {what_may_run(rules)}"
        ),
    }
    return tuple(
        Tool(
            name=name,
            description=descriptions[name],
            parameters={
                "type": "object",
                "properties": {parameter: {"type": "string"} for parameter in parameters},
                "required": [*parameters],
            },
        )
        for name, parameters in _PARAMETERS.items()
    )


def carry_out(
    calls: Sequence[ToolCall], workspace: Workspace, rules: Rules, seconds_left: float
) -> Observations:
    start, results = time.monotonic(), []
    for number, call in enumerate(calls):
        seconds = min(rules.command_seconds, seconds_left - (time.monotonic() - start))
        try:
            if number >= limits.CALLS_IN_A_TURN:
                raise ToolError(f"Not run: a turn has at most {limits.CALLS_IN_A_TURN} calls.")
            if seconds <= 0:
                raise ToolError("Not run: the time is up.")
            text, is_error = _use(call, workspace, rules, seconds), False
        except ToolError as error:
            text, is_error = limits.shortened(str(error), limits.READ_CHARACTERS), True
        results.append(ToolResult(call_id=call.id, name=call.name, text=text, is_error=is_error))
    changes, limit_met = workspace.take_changes()
    return Observations(
        results=tuple(results),
        changes=tuple(changes),
        milliseconds=int((time.monotonic() - start) * 1000) + 1,
        limit_met=limit_met,
    )


def _use(call: ToolCall, workspace: Workspace, rules: Rules, seconds: float) -> str:
    arguments = _arguments(call)
    if call.name == "read_file":
        return read_file(arguments["path"], workspace.home)
    if call.name == "write_file":
        return write_file(arguments["path"], arguments["content"], workspace.home)
    return run_command(arguments["command"], workspace, rules, seconds)


def _arguments(call: ToolCall) -> dict[str, str]:
    if call.name not in _PARAMETERS:
        raise ToolError(f"There is no such tool. The tools are: {', '.join(_PARAMETERS)}.")
    names = _PARAMETERS[call.name]
    try:
        given = _ARGUMENTS.validate_json(call.arguments)
    except ValidationError:
        given = {}
    arguments = {name: value for name in names if isinstance(value := given.get(name), str)}
    if len(arguments) < len(names):
        raise ToolError(f"The arguments must be a JSON object with text for: {', '.join(names)}.")
    return arguments
