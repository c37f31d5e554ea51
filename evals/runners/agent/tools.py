"""One turn's tool calls are carried out here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from evals.providers.messages import ToolCall, ToolResult
from evals.runners.agent import limits
from evals.runners.agent.changes import Change
from evals.runners.agent.commands import run_command
from evals.runners.agent.file_tools import edit_file, read_file, write_file
from evals.runners.agent.skill_paths import with_skill_paths
from evals.runners.agent.toolsets import arguments_of
from evals.runners.agent.workspace import Workspace
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError, result_of
from judges.values import Value


class Observations(Value):
    """All that a turn's tools did, so that a replay need not run them."""

    results: tuple[ToolResult, ...]
    changes: tuple[Change, ...]
    # This is a whole number, because a database may hand a fraction back in another form.
    milliseconds: int
    limit_met: str = ""
    # These calls, by their numbers, named a skill's file by a relative path, and were run as this.
    resolved: dict[int, ToolCall] = {}


@dataclass(frozen=True)
class Toolkit:
    workspace: Workspace
    rules: Rules
    offered: Sequence[str]
    resolves_skill_paths: bool


def carry_out(calls: Sequence[ToolCall], toolkit: Toolkit, seconds_left: float) -> Observations:
    start = time.monotonic()
    results: list[ToolResult] = []
    resolved = {}

    def use_in_time(call: ToolCall) -> str:
        seconds = min(toolkit.rules.command_seconds, seconds_left - (time.monotonic() - start))
        if seconds <= 0:
            raise ToolError("Not run: the time is up.")
        if call.name not in toolkit.offered:
            raise ToolError(f"There is no such tool. The tools are: {', '.join(toolkit.offered)}.")
        if toolkit.resolves_skill_paths and (found := with_skill_paths(call, toolkit.workspace)):
            call = resolved[len(results)] = found
        try:
            return _use(call, toolkit, seconds)
        except ToolError as error:
            raise ToolError(limits.shortened(str(error), limits.READ_CHARACTERS)) from error

    for number, call in enumerate(calls):
        results.append(result_of(call, number, use_in_time))
    changes, limit_met = toolkit.workspace.take_changes()
    return Observations(
        results=tuple(results),
        changes=tuple(changes),
        milliseconds=int((time.monotonic() - start) * 1000) + 1,
        limit_met=limit_met,
        resolved=resolved,
    )


def _use(call: ToolCall, toolkit: Toolkit, seconds: float) -> str:
    arguments, home = arguments_of(call), toolkit.workspace.home
    if call.name == "read_file":
        return read_file(arguments["path"], home)
    if call.name == "write_file":
        return write_file(arguments["path"], arguments["content"], home)
    if call.name == "edit_file":
        return edit_file(arguments["path"], arguments["old_text"], arguments["new_text"], home)
    return run_command(arguments["command"], toolkit.workspace, toolkit.rules, seconds)
