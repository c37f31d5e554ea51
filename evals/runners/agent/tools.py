"""The agent's tools. Each call gives an action, from which the model's result is written."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from evals.evidence.actions import Action, Status
from evals.evidence.limits import OUTPUT_CHARACTERS, shortened
from evals.evidence.skill_paths import SkillPaths
from evals.formats.limits import MB
from evals.providers.messages import Tool, ToolCall, ToolResult
from evals.runners.allowlist import Allowlist
from evals.runners.counterparts.scene import Scene
from evals.runners.counterparts.tools import (
    ASK_USER,
    ask_user,
    run_mock_command,
    service_tools,
    use_service_tool,
)
from evals.runners.tool_arguments import texts_given, tool_with, words_of_one_program
from evals.runners.tool_loop import ToolError
from evals.workspace.changes import is_work
from evals.workspace.folders import WORKSPACE_PATH
from evals.workspace.interface import FileContent, PathError, Workspace
from judges.tasks import Task
from judges.values import storable

READ_CHARACTERS = 60_000
WRITE_BYTES = 2 * MB
COMMAND_BYTES = 64_000
# More of a command's output is kept than the model is told, so that a reading can be taken out.
KEPT_OUTPUT_CHARACTERS = 100_000
MOST_LISTED = 300
# A call of such a tool may name a skill, which would give the arm away to a judge.
_ONLY_LOOKS = re.compile(r"(?i)^(read|view)(_file)?$|^(\w+_)?skill$")
_PARAMETERS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "edit_file": ("path", "old_text", "new_text"),
    "run_command": ("command",),
}
_DESCRIPTIONS = {
    "read_file": "Read a text file, or list the files under a folder, such as `.`.",
    "write_file": "Create a file, or replace all its content. Missing folders are made.",
    "edit_file": "Replace a piece of a text file. `old_text` must occur in it exactly once.",
}
_RUN_IN_A_SHELL = (
    "Run a bash command in the workspace, and get its exit code and output. Each command starts "
    "anew in the workspace"
)
_NOTHING_ELSE_LASTS = (
    " Only the workspace lasts: when a command ends, /tmp is emptied and its background processes "
    "are stopped."
)
_RUN_ONE_PROGRAM = (
    "Run one program in the workspace, and get its exit code and output. There is no shell, so no "
    "pipes, redirection, wildcards or variables."
)


def offered_tools(allowlist: Allowlist, task: Task) -> tuple[Tool, ...]:
    network = "can reach some hosts through a proxy" if task.network else "has no network"
    if mocked := ", ".join(sorted(task.mocks.commands)):
        network += f". These commands are set up, and work: {mocked}"
    lasting = "" if task.machine else _NOTHING_ELSE_LASTS
    with_a_shell = {"run_command": f"{_RUN_IN_A_SHELL}, and {network}.{lasting}"}
    without_a_shell = {"run_command": f"{_RUN_ONE_PROGRAM} {_what_may_run(allowlist, task)}"}
    own = (
        tool_with(name, description, _PARAMETERS[name])
        for name, description in (
            _DESCRIPTIONS | (with_a_shell if allowlist.gives_a_shell else without_a_shell)
        ).items()
    )
    return (*own, *([ASK_USER] if task.user else []), *service_tools(task.mocks))


def result_for(call: ToolCall, action: Action) -> ToolResult:
    text = action.output
    if action.kind == "command":
        text = shortened(text, OUTPUT_CHARACTERS)
    if action.status is Status.STOPPED:
        text = f"Stopped at the limit of {action.limit_met}.\n{text}"
    elif action.exit_code is not None:
        text = f"Exit code {action.exit_code}\n{text}"
    is_error = action.status is not Status.DONE and action.exit_code is None
    return ToolResult(call_id=call.id, name=call.name, text=text, is_error=is_error)


def refusal_of(call: ToolCall, reason: str) -> Action:
    """Record a call that was not carried out. One that makes sense keeps its kind."""
    try:
        meant = _meant_by(call, _arguments_of(call))
    except ToolError:
        kind = "read" if _ONLY_LOOKS.search(call.name) else "tool"
        meant = Action.model_validate({"kind": kind, "text": f"{call.name} {call.arguments}"})
    return meant.ended(Status.REFUSED, reason)


def listing(paths: Iterable[str]) -> str:
    found = sorted(filter(is_work, paths), key=lambda path: (path.count("/"), path))
    lines = sorted(found[:MOST_LISTED])
    if len(found) > MOST_LISTED:
        lines.append(f"[… and {len(found) - MOST_LISTED:,} more: read a folder to list it]")
    return shortened("\n".join(lines), OUTPUT_CHARACTERS) or "(no files)"


@dataclass(frozen=True)
class Toolkit:
    workspace: Workspace
    allowlist: Allowlist
    skill_paths: SkillPaths
    scene: Scene

    def use(self, call: ToolCall, seconds: float, introduction: str) -> Action:
        """`introduction` is what the model said as it made the call."""
        try:
            if call.name == ASK_USER.name and self.scene.task.user:
                return ask_user(self.scene, call, introduction)
            if action := use_service_tool(self.scene, call):
                return action
            if call.name not in _PARAMETERS:
                names = ", ".join(e.name for e in offered_tools(self.allowlist, self.scene.task))
                raise ToolError(f"There is no such tool. The tools are: {names}.")
            arguments = _arguments_of(call)
        except ToolError as error:
            return refusal_of(call, str(error))
        if call.name == "run_command":
            arguments["command"] = self.skill_paths.in_command(arguments["command"])
        elif call.name == "read_file":
            arguments["path"] = self.skill_paths.of_file(arguments["path"])
        action = _meant_by(call, arguments)
        try:
            if call.name == "run_command":
                return self._run(action, seconds)
            if call.name == "read_file":
                return self._read(action, **arguments)
            edit = self._write if call.name == "write_file" else self._edit
            return action.ended(Status.DONE, edit(**arguments))
        except (PathError, ToolError) as error:
            status = Status.REFUSED if action.kind == "command" else Status.FAILED
            return action.ended(status, shortened(str(error), READ_CHARACTERS))

    def _read(self, action: Action, path: str) -> Action:
        # No character has more than four bytes.
        found = self.workspace.read(path, 4 * (READ_CHARACTERS + 1))
        if not isinstance(found, FileContent):
            return action.ended(Status.DONE, listing(found))
        text = found.data.decode(errors="replace")
        if len(text) > READ_CHARACTERS:
            rest = f"\n[… cut here: the file has {found.size:,} bytes]"
            return action.ended(Status.DONE, text[:READ_CHARACTERS] + rest)
        return action.ended(Status.DONE, text or "(an empty file)", read_to_the_end=True)

    def _write(self, path: str, content: str) -> str:
        if len(data := content.encode()) > WRITE_BYTES:
            raise ToolError(f"The content is over {WRITE_BYTES:,} bytes.")
        self.workspace.write(path, data)
        return f"Wrote {len(data):,} bytes to {path}."

    def _edit(self, path: str, old_text: str, new_text: str) -> str:
        found = self.workspace.read(path, WRITE_BYTES)
        if not isinstance(found, FileContent) or found.size > WRITE_BYTES:
            raise ToolError(f"{path} is no file of up to {WRITE_BYTES:,} bytes.")
        try:
            text = found.data.decode()
        except UnicodeDecodeError as error:
            raise ToolError(f"{path} is not UTF-8 text.") from error
        # A model writes plain line ends, whatever the file has.
        if "\r\n" in text and "\r" not in old_text + new_text:
            old_text, new_text = old_text.replace("\n", "\r\n"), new_text.replace("\n", "\r\n")
        if (count := text.count(old_text)) != 1:
            raise ToolError(f"`old_text` occurs {count:,} times in {path}, and must occur once.")
        self._write(path, text.replace(old_text, new_text))
        return f"Edited {path}."

    def _run(self, action: Action, seconds: float) -> Action:
        workspace, words = self.workspace, self._allowed_words(action.text)
        if words[0] in self.scene.task.mocks.commands:
            return run_mock_command(self.scene, action, words)
        if workspace.why_unavailable(workspace.spec.toolchain):
            reason = "Commands are refused, because this machine has no sandbox."
            return action.ended(Status.NO_SANDBOX, reason)
        result = workspace.run(words, seconds)
        if result.is_missing:
            reason = f"failed to execute {words[0]}: No such file or directory\n"
            return action.ended(Status.NOT_INSTALLED, reason, exit_code=result.exit_code)
        output = shortened(storable(result.text), KEPT_OUTPUT_CHARACTERS)
        if result.limit_met:
            return action.ended(Status.STOPPED, output, limit_met=result.limit_met)
        return action.ended(Status.EXITED, output, exit_code=result.exit_code)

    def _allowed_words(self, command: str) -> list[str]:
        if self.allowlist.gives_a_shell:
            return ["bash", "-c", "--", command]
        task = self.scene.task
        return words_of_one_program(
            command,
            lambda program: self.allowlist.allows(program) or program in task.mocks.commands,
            _what_may_run(self.allowlist, task),
        )


def _meant_by(call: ToolCall, arguments: dict[str, str]) -> Action:
    if call.name == "run_command":
        return Action(kind="command", text=arguments["command"])
    path = posixpath.normpath(arguments["path"]).removeprefix(f"{WORKSPACE_PATH}/")
    return Action(kind="read" if call.name == "read_file" else "edit", text=path)


def _arguments_of(call: ToolCall) -> dict[str, str]:
    if not (names := _PARAMETERS.get(call.name)):
        raise ToolError("It is none of the agent's own tools.")
    arguments = texts_given(call, names)
    command = arguments.get("command", "")
    if "\0" in command or len(command.encode()) > COMMAND_BYTES:
        raise ToolError("The command is too long, or holds a NUL.")
    return arguments


def _what_may_run(allowlist: Allowlist, task: Task) -> str:
    if not (programs := sorted({*allowlist.programs, *task.mocks.commands})):
        return "No command is allowed in this task."
    return f"The allowed programs are: {', '.join(programs)}."
