"""A client's events are put here into the terms that our own agent's work has."""

import json
from dataclasses import dataclass, field

from evals.providers.messages import Json, Message, ToolCall, ToolResult
from evals.runners.agent.activity import ToolUse
from evals.runners.agent.commands import STOPPED
from evals.runners.agent.limits import OUTPUT_CHARACTERS, shortened
from judges.values import storable


@dataclass
class EventLog:
    transcript: list[Message] = field(default_factory=list)
    # These are its commands, edits and readings, under the names of the agent's tools.
    uses: list[ToolUse] = field(default_factory=list)
    # This is its latest message for the user.
    text: str = ""
    has_finished: bool = False
    faults: list[str] = field(default_factory=list)
    # It may leave a subagent's commands out of its events.
    has_unseen_actions: bool = False
    # These calls have no result yet.
    _open: dict[str, tuple[str, Json]] = field(default_factory=dict)

    @property
    def has_used_a_tool(self) -> bool:
        return any(message.tool_calls for message in self.transcript)

    def say(self, text: str) -> None:
        self.transcript.append(Message(role="assistant", text=text))
        self.text = text

    def call(self, call_id: str, name: str, arguments: Json) -> None:
        self._open[call_id] = name, arguments
        call = ToolCall(id=call_id, name=name, arguments=json.dumps(arguments, ensure_ascii=False))
        self.transcript.append(Message(role="assistant", text="", tool_calls=(call,)))

    def answer(self, call_id: str, text: str, *, is_error: bool = False) -> tuple[str, Json]:
        """Note a call's result, and give that call's name and arguments."""
        name, arguments = self._open.pop(call_id)
        shown = shortened(text, OUTPUT_CHARACTERS)
        result = ToolResult(call_id=call_id, name=name, text=shown, is_error=is_error)
        self.transcript.append(Message(role="user", text="", tool_results=(result,)))
        return name, arguments

    def is_open(self, call_id: str) -> bool:
        return call_id in self._open

    def close(self, limit_met: str) -> None:
        """Note what was still running at the end, and the limit that ended it, if one did."""
        stopped = f"{STOPPED} {limit_met}." if limit_met else "It was still running at the end."
        for call_id in list(self._open):
            _, arguments = self.answer(call_id, stopped, is_error=True)
            if isinstance(command := arguments.get("command"), str):
                self._use("run_command", {"command": command}, f"{stopped}\n")
        if limit_met:
            self.transcript.append(Message(role="user", text=stopped))

    def ran(self, command: str, exit_code: int, output: str) -> None:
        self._use("run_command", {"command": command}, f"Exit code {exit_code}\n{output}")

    def started(self, command: str) -> None:
        self._use("run_command", {"command": command}, "Started in the background.\n")

    def was_refused(self, command: str) -> None:
        self._use("run_command", {"command": command}, "", is_error=True)

    def edited(self, path: str) -> None:
        self._use("write_file", {"path": path}, "")

    def read(self, path: str) -> None:
        self._use("read_file", {"path": path}, "")

    def _use(self, name: str, given: dict[str, str], text: str, *, is_error: bool = False) -> None:
        arguments = {key: storable(value) for key, value in given.items()}
        result = ToolResult(call_id="", name=name, text=text, is_error=is_error)
        self.uses.append(ToolUse(name, arguments, result))
