"""Codex, in its exec mode."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from evals.clients.event_log import EventLog
from evals.clients.gateway.responses_api import ResponsesApi
from evals.clients.interface import (
    GATEWAY_ADDRESS,
    INPUT_CHANNEL,
    NO_KEY,
    PATIENCE_MILLISECONDS,
    Client,
)
from evals.evidence.actions import Action, Status
from evals.formats.skills.plugin_parts import PartKind
from evals.providers.messages import Effort, Json, Request
from evals.workspace.surroundings import opening_channel
from judges.counterparts import tool_name

_SETTINGS = {
    "model_provider": "gateway",
    "model_providers.gateway.name": "gateway",
    "model_providers.gateway.base_url": f"{GATEWAY_ADDRESS}/v1",
    "model_providers.gateway.env_key": "OPENAI_API_KEY",
    "model_providers.gateway.wire_api": "responses",
    "model_providers.gateway.stream_idle_timeout_ms": PATIENCE_MILLISECONDS,
    "model_providers.gateway.stream_max_retries": 0,
    "model_providers.gateway.request_max_retries": 0,
    # Each of these needs the network, and would hold up its start or its end.
    "web_search": "disabled",
    "analytics.enabled": False,
    "features.plugins": False,
    "check_for_update_on_startup": False,
}
# An item of the type "error" is only a warning, such as for a model that it does not know.
_NO_CALLS = ("agent_message", "reasoning", "error")
_NO_ARGUMENTS = ("id", "type", "status", "tool", "sender_thread_id", "receiver_thread_ids")
_QUESTION_TOOL = "request_user_input_async"
# Only its model is told of a call of a tool that it lacks.
_NO_SUCH_TOOL = re.compile(
    r"(?m)^unsupported call: (\S+)|TypeError: tools\.(\S+) is not a function"
)
# Its own names have `_` for `-`. In a script, a name with a hyphen is read as a subtraction.
_WITH_A_HYPHEN = re.compile(r"tools\.(mcp__\w*-[\w-]+)\(")
# Each turn is a process. A message comes after its session's id, and a NUL ends each of the two.
_CONVERSING = f"""{opening_channel(INPUT_CHANNEL)}\
while IFS= read -r -d '' session && IFS= read -r -d '' message; do
  printf %s "$message" | "$@" ${{session:+resume "$session"}} - 3<&- || exit
done <&3
"""


class Codex(Client):
    name = "codex"
    title = "Codex"
    command = "codex"
    npm_package = "@openai/codex"
    native_program = "codex-linux-*/vendor/*/bin/codex"
    apis: ClassVar = {"openai": ResponsesApi()}
    skills_folder = ".agents/skills"
    folder_variable = "CODEX_HOME"
    instruction_files = (("AGENTS.override.md",), ("AGENTS.md",))
    installs = (PartKind.SKILL, PartKind.SERVER)
    prompt_tokens = 11_000
    notes = (
        "Codex may list a skill by its name alone, as version 0.177.3 does. A description then has "
        "no bearing on its choice.",
        "A subagent of Codex gets the run's model, whichever it names.",
    )

    def installed_folder(self, program: Path) -> Path:
        """Its helpers lie beside it."""
        package = program.parent.parent
        return package if (package / "codex-package.json").is_file() else program

    def arguments(self, model: str, effort: Effort | None) -> list[str]:
        """With `--ephemeral` it could start no subagent, and its home is thrown away anyway."""
        settings = _SETTINGS | ({"model_reasoning_effort": effort} if effort else {})
        return [
            *("exec", "--json", "--skip-git-repo-check", f"--model={model}"),
            "--dangerously-bypass-approvals-and-sandbox",
            *_as_arguments(settings),
        ]

    def with_servers(self, servers: Mapping[str, Sequence[str]]) -> list[str]:
        patience = PATIENCE_MILLISECONDS // 1000
        arguments = []
        for name, (command, *words) in servers.items():
            own = {"command": command, "args": words, "required": True}
            own |= dict.fromkeys(("startup_timeout_sec", "tool_timeout_sec"), patience)
            arguments += _as_arguments({f"mcp_servers.{name}.{k}": v for k, v in own.items()})
        return arguments

    def conversing(self, words: Sequence[str]) -> list[str]:
        return ["bash", "-c", _CONVERSING, "bash", *words]

    def user_message(self, text: str, log: EventLog) -> bytes:
        return f"{log.session_id}\0{text}\0".encode()

    def environment(self, provider: str, model: str, max_tokens: int) -> dict[str, str]:
        return {"OPENAI_API_KEY": NO_KEY}

    def invoking(self, skill: str, prompt: str) -> str:
        return f"${skill} {prompt}"

    def note_request(self, request: Request, log: EventLog) -> None:
        turns = groupby(reversed(request.messages), lambda each: each.role)
        texts = ("\n".join(each.text for each in messages) for _, messages in turns)
        results, calls = next(texts, ""), next(texts, "")
        log.has_asked_in_passing |= _QUESTION_TOOL in calls and '"accepted":true' in results
        names = ["".join(each) for each in _NO_SUCH_TOOL.findall(results)]
        if "ReferenceError: " in results:
            names += _WITH_A_HYPHEN.findall(calls)[:1]
        for name in names:
            log.missing_tools.add(name)
            log.call(name, name, {}, Action(kind="tool", text=name))
            log.answer(name, Status.FAILED, "There is no such tool.")

    def note(self, event: Json, log: EventLog) -> None:
        match event["type"]:
            case "item.started" if event["item"]["type"] not in _NO_CALLS:
                _note_call(event["item"], log)
            case "item.completed":
                _note_item(event["item"], log)
            case "thread.started":
                log.session_id = event["thread_id"]
            case "turn.completed":
                log.has_finished = log.is_idle = True
                _add_its_questions(log)
                # The next turn is another process, which uses the same ids.
                log.close("")
            case "turn.failed":
                log.faults.append(event["error"]["message"])
            case "error":
                log.faults.append(event["message"])


def _as_arguments(settings: Mapping[str, object]) -> list[str]:
    return [f"--config={name}={json.dumps(value)}" for name, value in settings.items()]


def _add_its_questions(log: EventLog) -> None:
    """Its question tool waits for nothing, and shows only as a closing message that comes early."""
    if len(log.closing_messages) > 1:
        *questions, last = log.closing_messages
        introductions = (log.closing_messages[each] for each in questions)
        parts = (*(each for each in introductions if each not in questions), last, *questions)
        log.text = "\n\n".join(filter(None, parts))


def _note_item(item: Json, log: EventLog) -> None:
    if item["type"] == "agent_message":
        if item.get("phase") == "final_answer":
            log.closing_messages.setdefault(item["text"], log.text)
        log.say(item["text"])
    if item["type"] in _NO_CALLS:
        return
    if item["id"] not in log.open_calls:
        _note_call(item, log)
    status = Status.DONE if item.get("status", "completed") == "completed" else Status.FAILED
    match item:
        case {"type": "command_execution", "exit_code": exit_code, "aggregated_output": output}:
            status = Status.REFUSED if exit_code is None else Status.EXITED
            log.answer(item["id"], status, output, exit_code)
        case {"error": {"message": message}}:
            log.answer(item["id"], Status.FAILED, message)
        case {"result": {"content": blocks}}:
            log.answer(item["id"], status, "\n".join(each.get("text", "") for each in blocks))
        case _:
            log.answer(item["id"], status, "")


def _note_call(item: Json, log: EventLog) -> None:
    match item["type"]:
        case "command_execution":
            command = _unwrapped(item["command"])
            meant = Action(kind="command", text=command)
            log.call(item["id"], "shell", {"command": command}, meant)
        case "file_change":
            edits = (Action(kind="edit", text=change["path"]) for change in item["changes"])
            log.call(item["id"], "apply_patch", {"changes": item["changes"]}, *edits)
        case "mcp_tool_call":
            name = tool_name(item["server"], item["tool"])
            # A model that first tried the name with its hyphens has not gone without the tool.
            log.missing_tools.discard(name)
            log.call(item["id"], name, item["arguments"])
        case other:
            log.has_unseen_actions |= item.get("tool") == "spawn_agent"
            arguments = {name: each for name, each in item.items() if name not in _NO_ARGUMENTS}
            log.call(item["id"], str(item.get("tool", other)), arguments)


def _unwrapped(command: str) -> str:
    """It reports a command together with the shell that ran it."""
    match shlex.split(command):
        case [_, "-lc" | "-c", written]:
            return written
    return command
