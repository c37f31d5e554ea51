"""One turn's tool calls are carried out here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from evals.providers.messages import ToolCall, ToolResult
from evals.runners.agent import limits
from evals.runners.agent.changes import Change
from evals.runners.agent.commands import Ending, run_command
from evals.runners.agent.readings import work_output
from evals.runners.agent.skill_paths import with_skill_paths
from evals.runners.agent.toolsets import arguments_of
from evals.runners.agent.workspace import Workspace
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError, result_of
from judges.values import Text, Value


class Observations(Value):
    """All that a turn's tools did, so that a replay need not run them."""

    results: tuple[ToolResult, ...]
    changes: tuple[Change, ...]
    # This is a whole number, because a database may hand a fraction back in another form.
    milliseconds: int
    limit_met: str = ""
    # These calls, by their numbers, named a skill's file by a relative path, and were run as this.
    resolved: dict[int, ToolCall] = {}
    # These commands read the skill and did other work too, which printed this.
    work_outputs: dict[int, Text] = {}


@dataclass(frozen=True)
class Toolkit:
    workspace: Workspace
    rules: Rules
    offered: Sequence[str]
    resolves_skill_paths: bool


def carry_out(calls: Sequence[ToolCall], toolkit: Toolkit, seconds_left: float) -> Observations:
    start = time.monotonic()
    turn = _Turn(toolkit, deadline=start + seconds_left)
    results = [result_of(call, n, partial(turn.use, n)) for n, call in enumerate(calls)]
    changes, limit_met = toolkit.workspace.take_changes()
    return Observations(
        results=tuple(results),
        changes=tuple(changes),
        milliseconds=int((time.monotonic() - start) * 1000) + 1,
        limit_met=limit_met,
        resolved=turn.resolved,
        work_outputs=turn.work_outputs,
    )


@dataclass
class _Turn:
    toolkit: Toolkit
    deadline: float
    resolved: dict[int, ToolCall] = field(default_factory=dict)
    work_outputs: dict[int, str] = field(default_factory=dict)

    def use(self, number: int, call: ToolCall) -> str:
        toolkit = self.toolkit
        if time.monotonic() >= self.deadline:
            raise ToolError("Not run: the time is up.")
        if call.name not in toolkit.offered:
            raise ToolError(f"There is no such tool. The tools are: {', '.join(toolkit.offered)}.")
        if toolkit.resolves_skill_paths and (found := with_skill_paths(call, toolkit.workspace)):
            call = self.resolved[number] = found
        try:
            return self._dispatch(number, call)
        except ToolError as error:
            raise ToolError(limits.shortened(str(error), limits.READ_CHARACTERS)) from error

    def _dispatch(self, number: int, call: ToolCall) -> str:
        arguments, workspace = arguments_of(call), self.toolkit.workspace
        if call.name == "read_file":
            return workspace.read_file(**arguments)
        if call.name == "write_file":
            return workspace.write_file(**arguments)
        if call.name == "edit_file":
            return workspace.edit_file(**arguments)
        command = arguments["command"]
        ending = self._run(command)
        if self.toolkit.rules.gives_a_shell:
            command, printed = map(workspace.with_usual_paths, (command, ending.output))
            output = work_output(command, printed, lambda reading: self._run(reading).output)
            if output is not None:
                self.work_outputs[number] = limits.shortened(output, limits.OUTPUT_CHARACTERS)
        return ending.as_told()

    def _run(self, command: str) -> Ending:
        rules = self.toolkit.rules
        seconds = min(rules.command_seconds, max(0, self.deadline - time.monotonic()))
        return run_command(command, self.toolkit.workspace, rules, seconds)
