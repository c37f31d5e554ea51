"""These are the tools that an agent is offered, in each version."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from evals.providers.messages import Tool, ToolCall
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError

_PARAMETERS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "edit_file": ("path", "old_text", "new_text"),
    "run_command": ("command",),
}
_ARGUMENTS = TypeAdapter(dict[str, object])
_READ = "Read a text file, or list the files under a folder, such as `.`."
_WRITE = "Create a file, or replace all its content. Missing folders are made."
_EDIT = "Replace a piece of a text file. `old_text` must occur in it exactly once."
_RUN_IN_A_SHELL = (
    "Run a bash command in the workspace, and get its exit code and output. Each command starts"
    " anew in the workspace, and has no network."
)


def _first_tools(rules: Rules) -> tuple[Tool, ...]:
    return _tools({"read_file": _READ, "write_file": _WRITE, "run_command": _run_a_program(rules)})


def _second_tools(rules: Rules) -> tuple[Tool, ...]:
    run = _RUN_IN_A_SHELL if rules.gives_a_shell else _run_a_program(rules)
    return _tools(
        {"read_file": _READ, "write_file": _WRITE, "edit_file": _EDIT, "run_command": run}
    )


# A run keeps the version that it began with, so add a version instead of editing one.
TOOLS = {1: _first_tools, 2: _second_tools}


def what_may_run(rules: Rules) -> str:
    if not rules.programs:
        return "No command is allowed in this task."
    return f"The allowed programs are: {', '.join(rules.programs)}."


def arguments_of(call: ToolCall) -> dict[str, str]:
    names = _PARAMETERS[call.name]
    try:
        given = _ARGUMENTS.validate_json(call.arguments)
    except ValidationError:
        given = {}
    arguments = {name: value for name in names if isinstance(value := given.get(name), str)}
    if len(arguments) < len(names):
        raise ToolError(f"The arguments must be a JSON object with text for: {', '.join(names)}.")
    return arguments


def _run_a_program(rules: Rules) -> str:
    return (
        "Run one program in the workspace, and get its exit code and output. There is no"
        f" shell, so no pipes, redirection, wildcards or variables. {what_may_run(rules)}"
    )


def _tools(descriptions: Mapping[str, str]) -> tuple[Tool, ...]:
    return tuple(
        Tool(
            name=name,
            description=description,
            parameters={
                "type": "object",
                "properties": {parameter: {"type": "string"} for parameter in _PARAMETERS[name]},
                "required": [*_PARAMETERS[name]],
            },
        )
        for name, description in descriptions.items()
    )
