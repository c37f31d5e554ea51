"""Each turn's tool calls are carried out and stored, so that a resumed answer can go on."""

import time
from dataclasses import dataclass, field

from evals.evidence.actions import Action
from evals.formats.limits import MB
from evals.providers.messages import Reply
from evals.runners.agent.tools import Toolkit, refusal_of, result_for
from evals.runners.caller import ModelCaller
from evals.runners.counterparts.scene import Dealing
from evals.runners.limits import Limits
from evals.runners.tool_loop import CALLS_IN_A_TURN, TOO_MANY_CALLS, ToolTurn
from evals.workspace.changes import Change, FileState
from evals.workspace.host_folder import HostFolder
from judges.values import Value

# Turns are stored with their files for as long as all the changes so far fit in this.
REPLAYED_BYTES = 2 * MB


class StoredTurn(Value):
    """This is all that a turn's tools did, so that a replay need not run them."""

    actions: tuple[Action, ...]
    changes: tuple[Change, ...]
    # This is a whole number, because a database may hand a fraction back in another form.
    milliseconds: int
    dealings: tuple[Dealing, ...] = ()


@dataclass
class Turns:
    toolkit: Toolkit
    limits: Limits
    caller: ModelCaller
    actions: list[Action] = field(default_factory=list)
    _milliseconds: int = 0
    # These are the files as the stored turns leave them, until the changes are too large to store.
    _stored_files: dict[str, FileState | None] | None = field(default_factory=dict)

    def use(self, reply: Reply) -> ToolTurn:
        """Only stored facts count towards a limit, so a replay ends alike."""
        turn = self._replayed() or self._carried_out(reply)
        self.actions += turn.actions
        (scene := self.toolkit.scene).position = len(self.actions)
        self._milliseconds += turn.milliseconds
        if self._stored_files is not None:
            self._stored_files |= {change.path: change.entry for change in turn.changes}
        time_limit = f"{self.limits.max_seconds:g} seconds" if self._seconds_left <= 0 else ""
        results = tuple(map(result_for, reply.tool_calls, turn.actions))
        limit_met = scene.limit_met or self.toolkit.workspace.limit_met or time_limit
        was_the_users = not scene.has_asked_in_vain and {e.kind for e in turn.actions} == {"user"}
        return ToolTurn(results, limit_met, was_the_users)

    @property
    def _seconds_left(self) -> float:
        return self.limits.max_seconds - self._milliseconds / 1000

    @property
    def _replayable_folder(self) -> HostFolder | None:
        workspace = self.toolkit.workspace
        is_replayable = self._stored_files is not None
        return workspace if is_replayable and isinstance(workspace, HostFolder) else None

    def _replayed(self) -> StoredTurn | None:
        folder = self._replayable_folder
        saved = self.caller.saved_tool_results(StoredTurn) if folder else None
        # The sandbox or the program may have been installed since.
        if not (folder and saved) or any(each.blames_the_machine for each in saved.actions):
            return None
        folder.apply(saved.changes)
        self.toolkit.scene.repeat(saved.dealings)
        return saved

    def _clock(self) -> float:
        return time.monotonic() - self.toolkit.scene.seconds

    def _carried_out(self, reply: Reply) -> StoredTurn:
        scene, start = self.toolkit.scene, self._clock()
        earlier_dealings = len(scene.dealings)
        actions = []
        for number, call in enumerate(reply.tool_calls):
            scene.position = len(self.actions) + number
            seconds = self._seconds_left - (self._clock() - start)
            if number >= CALLS_IN_A_TURN:
                actions.append(refusal_of(call, TOO_MANY_CALLS))
            elif seconds <= 0:
                actions.append(refusal_of(call, "Not run: the time is up."))
            else:
                seconds = min(seconds, self.limits.command_seconds)
                actions.append(self.toolkit.use(call, seconds, reply.text))
        milliseconds = int((self._clock() - start) * 1000) + 1
        changes = self._new_changes()
        turn = StoredTurn(
            actions=tuple(actions),
            changes=changes or (),
            milliseconds=milliseconds,
            dealings=tuple(scene.dealings[earlier_dealings:]),
        )
        if changes is not None:
            self.caller.save_tool_results(turn)
        return turn

    def _new_changes(self) -> tuple[Change, ...] | None:
        folder, known = self._replayable_folder, self._stored_files
        changes = folder.changes(REPLAYED_BYTES) if folder else None
        if known is None or not (folder and changes and changes.are_whole):
            self._stored_files = None
            return None
        now = {path: folder.start.entry(path) for path in known.keys() - changes.after.keys()}
        now |= changes.after
        return tuple(
            Change.of(path, now[path])
            for path in sorted(now)
            if now[path] != known.get(path, changes.before.get(path))
        )
