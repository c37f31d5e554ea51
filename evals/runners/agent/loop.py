"""The agent's loop: the model calls tools in a workspace until it has no more to do."""

from collections.abc import Mapping
from dataclasses import dataclass

from evals.providers.errors import ProviderError
from evals.providers.messages import Reply, Request
from evals.runners.agent import tools
from evals.runners.agent.activity import activity_of
from evals.runners.agent.tools import Observations
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.interface import ModelCaller
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolTurn, converse
from evals.sandbox.folders import temporary_home
from judges.values import storable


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
            workspace = Workspace(home, files, skill_files)
            found = converse(first, caller, _Toolbox(workspace, rules, caller).use, rules.max_turns)
            changes = workspace.diff()
    except OSError as error:
        raise ProviderError(f"The agent's workspace failed: {error.strerror or error}.") from error
    activity = activity_of(found.transcript, skill_files, changes.unreadable)
    return found.model_copy(update={"diff": storable(changes.text), "activity": activity})


@dataclass
class _Toolbox:
    workspace: Workspace
    rules: Rules
    caller: ModelCaller
    milliseconds: int = 0

    def use(self, reply: Reply) -> ToolTurn:
        """Only stored facts count towards a limit, so a replay ends alike."""
        turn = self._observe(reply)
        self.milliseconds += turn.milliseconds
        time_limit = f"{self.rules.max_seconds:g} seconds" if self._seconds_left <= 0 else ""
        return ToolTurn(turn.results, turn.limit_met or time_limit)

    @property
    def _seconds_left(self) -> float:
        return self.rules.max_seconds - self.milliseconds / 1000

    def _observe(self, reply: Reply) -> Observations:
        saved = self.caller.saved_tool_results(Observations)
        # The sandbox or the program may have been installed since.
        if saved and not any(map(tools.blames_the_machine, saved.results)):
            self.workspace.restore(saved.changes)
            return saved
        turn = tools.carry_out(reply.tool_calls, self.workspace, self.rules, self._seconds_left)
        if saved and (saved.results, saved.changes) == (turn.results, turn.changes):
            return saved
        self.caller.save_tool_results(turn)
        return turn
