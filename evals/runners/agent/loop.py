"""The agent's loop: the model calls tools in a workspace until it has no more to do."""

from contextlib import suppress
from dataclasses import dataclass, field

from evals.providers.messages import Reply, Request
from evals.runners.agent import commands, tools
from evals.runners.agent.activity import ToolUse
from evals.runners.agent.tools import Observations, Toolkit
from evals.runners.agent.toolsets import arguments_of
from evals.runners.agent.work import with_diff, with_work
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.interface import ModelCaller
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError, ToolTurn, converse


def answer(
    first: Request,
    workspace: Workspace,
    rules: Rules,
    caller: ModelCaller,
    *,
    as_first_released: bool,
) -> Answer:
    """The first release's agent is judged on its diff and its final message alone."""
    offered = [tool.name for tool in first.tools]
    session = _Session(Toolkit(workspace, rules, offered, not as_first_released), caller)
    found = converse(first, caller, session.use, rules.max_turns)
    if as_first_released:
        found = with_diff(found, workspace, session.uses, first.system)
    else:
        found = with_work(found, workspace, session.uses, rules, first.system)
    if rules.programs and found.activity and found.activity.refused:
        return found.having(sandbox_problem=rules.sandbox.why_unavailable())
    return found


@dataclass
class _Session:
    toolkit: Toolkit
    caller: ModelCaller
    milliseconds: int = 0
    uses: list[ToolUse] = field(default_factory=list)

    def use(self, reply: Reply) -> ToolTurn:
        """Only stored facts count towards a limit, so a replay ends alike."""
        turn = self._observe(reply)
        self._note_uses(reply, turn)
        self.milliseconds += turn.milliseconds
        is_late = self._seconds_left <= 0
        time_limit = f"{self.toolkit.rules.max_seconds:g} seconds" if is_late else ""
        return ToolTurn(turn.results, turn.limit_met or time_limit)

    @property
    def _seconds_left(self) -> float:
        return self.toolkit.rules.max_seconds - self.milliseconds / 1000

    def _observe(self, reply: Reply) -> Observations:
        if not self.toolkit.workspace.is_replayable:
            return tools.carry_out(reply.tool_calls, self.toolkit, self._seconds_left)
        saved = self.caller.saved_tool_results(Observations)
        # The sandbox or the program may have been installed since.
        if saved and not any(map(commands.blames_the_machine, saved.results)):
            self.toolkit.workspace.restore(saved.changes)
            return saved
        turn = tools.carry_out(reply.tool_calls, self.toolkit, self._seconds_left)
        if saved and (saved.results, saved.changes) == (turn.results, turn.changes):
            return saved
        self.caller.save_tool_results(turn)
        return turn

    def _note_uses(self, reply: Reply, turn: Observations) -> None:
        for number, (call, result) in enumerate(zip(reply.tool_calls, turn.results, strict=True)):
            # A call that makes no sense did nothing.
            if call.name in self.toolkit.offered:
                with suppress(ToolError):
                    arguments = arguments_of(turn.resolved.get(number, call))
                    work_output = turn.work_outputs.get(number)
                    self.uses.append(ToolUse(call.name, arguments, result, work_output))
