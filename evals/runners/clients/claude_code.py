"""Claude Code, in its print mode."""

import re

from evals.providers.messages import Effort, Json
from evals.runners.clients.event_log import EventLog
from evals.runners.clients.gateway.messages_api import MessagesApi
from evals.runners.clients.interface import GATEWAY_ADDRESS, NO_KEY, PATIENCE_MILLISECONDS, Client

_TIME_LIMITS = (
    "API_TIMEOUT_MS",
    "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS",
    "CLAUDE_STREAM_IDLE_TIMEOUT_MS",
)
# Subagents and skills ask for these by their families' names.
_FAMILIES = ("FABLE", "OPUS", "SONNET", "HAIKU")
_FAILED_COMMAND = re.compile(r"Exit code (\d+)\n?(.*)", re.DOTALL)
# It says this after a command that entered a skill's folder, which would give the arm away.
_FOLDER_RESET = re.compile(r"\n?Shell cwd was reset to .*")


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    command = "claude"
    npm_package = "@anthropic-ai/claude-code"
    native_program = "claude-code-linux-*/claude"
    provider = "anthropic"
    api = MessagesApi()
    skills_folder = ".claude/skills"
    prompt_tokens = 22_000

    def arguments(self, model: str, effort: Effort | None) -> list[str]:
        return [
            *("--print", "--model", model, "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "bypassPermissions", "--no-session-persistence"),
            *("--disallowed-tools", "WebSearch", "WebFetch"),
            *([f"--effort={effort}"] if effort else []),
        ]

    def environment(self, model: str, max_tokens: int) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": GATEWAY_ADDRESS,
            "ANTHROPIC_API_KEY": NO_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Otherwise it refuses to run as root, which a container may need.
            "IS_SANDBOX": "1",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(max_tokens),
            **{f"ANTHROPIC_DEFAULT_{family}_MODEL": model for family in _FAMILIES},
            **dict.fromkeys(_TIME_LIMITS, str(PATIENCE_MILLISECONDS)),
        }

    def invoking(self, skill: str, prompt: str) -> str:
        return f"/{skill} {prompt}"

    def as_plain_text(self, prompt: str) -> str:
        return f" {prompt}" if prompt.startswith("/") else prompt

    def note(self, event: Json, log: EventLog) -> None:
        match event["type"]:
            case "assistant" if event.get("error"):
                log.faults.append(_text(event["message"]["content"]))
            case "assistant":
                _note_turn(event["message"]["content"], log)
            case "user" if not isinstance(content := event["message"]["content"], str):
                for block in content:
                    if block["type"] == "tool_result":
                        _note_result(block, log)
            case "system" if event["subtype"] == "api_retry":
                log.faults.append("it had to send a request again")
            # Its `subtype` may say "success" even then.
            case "result" if event["is_error"]:
                log.faults.append(str(event.get("result") or event["subtype"]))
            case "result":
                log.text, log.has_finished = event["result"].strip(), True


def _note_turn(blocks: list[Json], log: EventLog) -> None:
    for block in blocks:
        if block["type"] == "text":
            log.say(block["text"])
        elif block["type"] == "tool_use":
            log.call(block["id"], block["name"], block["input"])


def _note_result(block: Json, log: EventLog) -> None:
    text, is_error = _text(block.get("content", "")), bool(block.get("is_error"))
    match log.answer(block["tool_use_id"], text, is_error=is_error):
        case "Bash" | "Monitor", {"command": str(command), **rest}:
            output = _FOLDER_RESET.sub("", text).replace("(Bash completed with no output)", "")
            if rest.get("run_in_background") and not is_error:
                log.started(command)
            elif not is_error:
                log.ran(command, 0, output)
            elif failure := _FAILED_COMMAND.match(output):
                log.ran(command, int(failure[1]), failure[2])
            else:
                log.was_refused(command)
        case "Write" | "Edit", {"file_path": str(path)} if not is_error:
            log.edited(path)
        case "NotebookEdit", {"notebook_path": str(path)} if not is_error:
            log.edited(path)
        case "Read", {"file_path": str(path), **rest} if not (is_error or rest.get("limit")):
            log.read(path)


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", f"[{block['type']}]") for block in content)
