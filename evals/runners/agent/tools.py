"""The agent's tools: how they are offered, and how one turn's calls are carried out."""

import re
import shlex
import shutil
import time
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.providers.messages import Tool, ToolCall, ToolResult
from evals.runners.agent import limits
from evals.runners.agent.changes import Change
from evals.runners.agent.file_tools import read_file, write_file
from evals.runners.agent.workspace import Workspace
from evals.runners.rules import Rules, why_forbidden
from evals.runners.tool_loop import ToolError, result_of
from judges.values import Value

MAX_COMMAND_BYTES = 64_000
_OPERATORS = {"|", "||", "&", "&&", ";", "<", "<<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
_PARAMETERS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "run_command": ("command",),
}
_ARGUMENTS = TypeAdapter(dict[str, object])
_STOPPED = "Stopped at the limit of"
_NO_SANDBOX = "Commands are refused, because this machine has no sandbox."
# Every sandbox's launcher says this. Stored results hold only the text.
_MISSING_PROGRAM = re.compile(r"Exit code \d+\n(prlimit: )?failed to execute \S+: No such file")


class Observations(Value):
    """All that a turn's tools did, so that a replay need not run them."""

    results: tuple[ToolResult, ...]
    changes: tuple[Change, ...]
    # This is a whole number, because a database may hand a fraction back in another form.
    milliseconds: int
    limit_met: str = ""


def _first_tools(rules: Rules) -> tuple[Tool, ...]:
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


# A run keeps the version that it began with, so add a version instead of editing one.
TOOLS = {1: _first_tools}


def carry_out(
    calls: Sequence[ToolCall], workspace: Workspace, rules: Rules, seconds_left: float
) -> Observations:
    start = time.monotonic()

    def use_in_time(call: ToolCall) -> str:
        seconds = min(rules.command_seconds, seconds_left - (time.monotonic() - start))
        if seconds <= 0:
            raise ToolError("Not run: the time is up.")
        try:
            return _use(call, workspace, rules, seconds)
        except ToolError as error:
            raise ToolError(limits.shortened(str(error), limits.READ_CHARACTERS)) from error

    results = [result_of(call, number, use_in_time) for number, call in enumerate(calls)]
    changes, limit_met = workspace.take_changes()
    return Observations(
        results=tuple(results),
        changes=tuple(changes),
        milliseconds=int((time.monotonic() - start) * 1000) + 1,
        limit_met=limit_met,
    )


def was_started(result: ToolResult) -> bool:
    """Say of a command's result whether its program ran, to whatever end."""
    has_ended = not result.is_error or result.text.startswith(_STOPPED)
    return has_ended and not is_missing(result)


def has_succeeded(result: ToolResult) -> bool:
    return result.text.startswith("Exit code 0\n")


def is_missing(result: ToolResult) -> bool:
    return bool(_MISSING_PROGRAM.match(result.text))


def blames_the_machine(result: ToolResult) -> bool:
    """Say whether a command would fare otherwise once this machine is set up."""
    return result.name == "run_command" and (result.text == _NO_SANDBOX or is_missing(result))


def _use(call: ToolCall, workspace: Workspace, rules: Rules, seconds: float) -> str:
    arguments = arguments_of(call)
    if call.name == "read_file":
        return read_file(arguments["path"], workspace.home)
    if call.name == "write_file":
        return write_file(arguments["path"], arguments["content"], workspace.home)
    return run_command(arguments["command"], workspace, rules, seconds)


def arguments_of(call: ToolCall) -> dict[str, str]:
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


def what_may_run(rules: Rules) -> str:
    if not rules.programs:
        return "No command is allowed in this task."
    return f"The allowed programs are: {', '.join(rules.programs)}."


def run_command(command: str, workspace: Workspace, rules: Rules, seconds: float) -> str:
    words = _allowed_words(command, rules)
    home = workspace.home
    result = rules.sandbox.run(words, home, seconds)
    workspace.unlock()
    if shutil.disk_usage(home).free < MB:
        raise ProviderError("The disk that holds the agent's workspace is full.")
    output = result.output.decode(errors="replace").replace(str(home), "")
    output = limits.shortened(output, limits.OUTPUT_CHARACTERS)
    if result.limit_met:
        raise ToolError(f"{_STOPPED} {result.limit_met}.\n{output}")
    return f"Exit code {result.exit_code}\n{output}"


def _allowed_words(command: str, rules: Rules) -> list[str]:
    if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError("The command is too long, or holds a NUL.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {error}.") from error
    if not words:
        raise ToolError("The command is empty.")
    if words[0] not in rules.programs:
        reason = why_forbidden(words[0]) or f"`{words[0]}` is not allowed"
        raise ToolError(f"{reason}. {what_may_run(rules)}")
    if not _OPERATORS.isdisjoint(words):
        raise ToolError("There is no shell: give one program, without pipes or redirection.")
    if rules.sandbox.why_unavailable():
        raise ToolError(_NO_SANDBOX)
    return words
