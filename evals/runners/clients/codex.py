"""Codex, in its exec mode."""

import json
import shlex
from pathlib import Path

from evals.providers.messages import Effort, Json
from evals.runners.clients.event_log import EventLog
from evals.runners.clients.gateway.responses_api import ResponsesApi
from evals.runners.clients.interface import GATEWAY_ADDRESS, NO_KEY, PATIENCE_MILLISECONDS, Client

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


class Codex(Client):
    name = "codex"
    title = "Codex"
    command = "codex"
    npm_package = "@openai/codex"
    native_program = "codex-linux-*/vendor/*/bin/codex"
    provider = "openai"
    api = ResponsesApi()
    skills_folder = ".agents/skills"
    prompt_tokens = 11_000
    notes = (
        "Codex may list a skill by its name alone, as version 0.177.3 does. A description then has "
        "no bearing on its choice.",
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
            *(f"--config={name}={json.dumps(value)}" for name, value in settings.items()),
            "-",
        ]

    def environment(self, model: str, max_tokens: int) -> dict[str, str]:
        return {"OPENAI_API_KEY": NO_KEY}

    def invoking(self, skill: str, prompt: str) -> str:
        return f"${skill} {prompt}"

    def note(self, event: Json, log: EventLog) -> None:
        match event["type"]:
            case "item.started" if event["item"]["type"] == "command_execution":
                _note_command(event["item"], log)
            case "item.completed":
                _note_item(event["item"], log)
            case "turn.completed":
                log.has_finished = True
            case "turn.failed":
                log.faults.append(event["error"]["message"])
            case "error":
                log.faults.append(event["message"])


def _note_item(item: Json, log: EventLog) -> None:
    match item["type"]:
        case "agent_message":
            log.say(item["text"])
        case "command_execution":
            command, output = _unwrapped(item["command"]), item["aggregated_output"]
            _note_command(item, log)
            log.answer(item["id"], output, is_error=item["exit_code"] != 0)
            if item["exit_code"] is None:
                log.was_refused(command)
            else:
                log.ran(command, item["exit_code"], output)
        case "file_change":
            has_failed = item["status"] != "completed"
            log.call(item["id"], "apply_patch", {"changes": item["changes"]})
            log.answer(item["id"], item["status"], is_error=has_failed)
            for change in () if has_failed else item["changes"]:
                log.edited(change["path"])
        # An item of the type "error" is only a warning, such as for a model that it does not know.
        case "reasoning" | "error":
            pass
        case other:
            log.has_unseen_actions |= item.get("tool") == "spawn_agent"
            log.call(item["id"], other, item)
            log.answer(item["id"], str(item.get("status", "")))


def _note_command(item: Json, log: EventLog) -> None:
    if not log.is_open(item["id"]):
        log.call(item["id"], "shell", {"command": _unwrapped(item["command"])})


def _unwrapped(command: str) -> str:
    """It reports a command together with the shell that ran it."""
    match shlex.split(command):
        case [_, "-lc" | "-c", written]:
            return written
    return command
