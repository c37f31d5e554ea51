"""Claude Code, in its print mode."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from evals.clients.event_log import EventLog, HookRun
from evals.clients.gateway.cloud_apis import BedrockApi, VertexApi
from evals.clients.gateway.messages_api import MessagesApi
from evals.clients.interface import (
    GATEWAY_ADDRESS,
    INPUT_CHANNEL,
    NO_KEY,
    PATIENCE_MILLISECONDS,
    Client,
)
from evals.evidence.actions import Action, Status
from evals.formats.skills.plugin_parts import PartKind
from evals.providers.messages import Effort, Json
from evals.workspace.surroundings import opening_channel

_TIME_LIMITS = (
    "API_TIMEOUT_MS",
    "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS",
    "CLAUDE_STREAM_IDLE_TIMEOUT_MS",
    "MCP_TIMEOUT",
    "MCP_TOOL_TIMEOUT",
)
# Subagents and skills ask for these by their families' names.
_FAMILIES = ("FABLE", "OPUS", "SONNET", "HAIKU")
# Each cloud takes other betas and fields, so it must know which it is on. The worker signs in.
_ON_A_CLOUD = {
    "bedrock": {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
        "ANTHROPIC_BEDROCK_BASE_URL": GATEWAY_ADDRESS,
        "AWS_EC2_METADATA_DISABLED": "true",
    },
    "vertex-claude": {
        "CLAUDE_CODE_USE_VERTEX": "1",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_VERTEX_BASE_URL": f"{GATEWAY_ADDRESS}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "gateway",
        "CLOUD_ML_REGION": "global",
        "METADATA_SERVER_DETECTION": "none",
    },
    "foundry": {
        "CLAUDE_CODE_USE_FOUNDRY": "1",
        "CLAUDE_CODE_SKIP_FOUNDRY_AUTH": "1",
        "ANTHROPIC_FOUNDRY_BASE_URL": GATEWAY_ADDRESS,
        "ANTHROPIC_FOUNDRY_API_KEY": NO_KEY,
    },
}
_ASKS_FOR_THE_REST = "Output token limit hit"
# It gives up with this error after several replies in a row have met the limit.
_STILL_CUT_OFF = "max_output_tokens"
_FAILED_COMMAND = re.compile(r"Exit code (\d+)\n?(.*)", re.DOTALL)
_BACKGROUND_EXIT = re.compile(r"exit code (\d+)\)?$")
# It says this after a command that entered a skill's folder, which would give the arm away.
_FOLDER_RESET = re.compile(r"\n?Shell cwd was reset to .*")
_NO_SUCH_TOOL = re.compile(r"<tool_use_error>Error: No such tool available")
# A plugin's name in a tool's would give the arm away, and meet no pattern.
_OF_A_PLUGIN = re.compile(r"^mcp__plugin_[^_]+_")
_QUESTION_TOOL = "AskUserQuestion"
# One prompt can give several results, so only its state says that a turn is over.
_CONVERSING = f"""{opening_channel(INPUT_CHANNEL)}\
export CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1
exec "$@" --input-format stream-json --permission-prompt-tool stdio <&3 3<&-
"""


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    command = "claude"
    npm_package = "@anthropic-ai/claude-code"
    native_program = "claude-code-linux-*/claude"
    apis: ClassVar = {
        "anthropic": MessagesApi(),
        "bedrock": BedrockApi(),
        "vertex-claude": VertexApi(),
        "foundry": MessagesApi(),
    }
    ignored_efforts = ("none",)
    goes_on_after_a_cut = True
    skills_folder = ".claude/skills"
    folder_variable = "CLAUDE_CONFIG_DIR"
    instruction_files = (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",))
    reads_more_instructions = True
    installs = tuple(PartKind)
    prompt_tokens = 22_000

    def arguments(self, model: str, effort: Effort | None) -> list[str]:
        return [
            *("--print", "--model", model, "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "bypassPermissions", "--no-session-persistence"),
            *("--disallowed-tools", "WebSearch", "WebFetch"),
            # Otherwise it would shape a request for the model that a skill or an agent names.
            f"--settings={json.dumps({'availableModels': [model]})}",
            *([f"--effort={effort}"] if effort else []),
        ]

    def with_servers(self, servers: Mapping[str, Sequence[str]]) -> list[str]:
        config = {name: {"command": words[0], "args": words[1:]} for name, words in servers.items()}
        return [f"--mcp-config={json.dumps({'mcpServers': config})}"]

    def with_plugins(self, folders: Sequence[str]) -> list[str]:
        return ["--include-hook-events", *(f"--plugin-dir={each}" for each in folders)]

    def conversing(self, words: Sequence[str]) -> list[str]:
        return ["bash", "-c", _CONVERSING, "bash", *words]

    def user_message(self, text: str, log: EventLog) -> bytes:
        return _as_input({"type": "user", "message": {"role": "user", "content": text}})

    def environment(self, provider: str, model: str, max_tokens: int) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": GATEWAY_ADDRESS,
            "ANTHROPIC_API_KEY": NO_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Otherwise it refuses to run as root, which a container may need.
            "IS_SANDBOX": "1",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(max_tokens),
            **{f"ANTHROPIC_DEFAULT_{family}_MODEL": model for family in _FAMILIES},
            **dict.fromkeys(_TIME_LIMITS, str(PATIENCE_MILLISECONDS)),
            **_ON_A_CLOUD.get(provider, {}),
        }

    def invoking(self, skill: str, prompt: str) -> str:
        return f"/{skill} {prompt}"

    def as_plain_text(self, prompt: str) -> str:
        return f" {prompt}" if prompt.startswith("/") else prompt

    def note(self, event: Json, log: EventLog) -> None:
        match event["type"]:
            case "assistant" if event.get("error"):
                if event["error"] != _STILL_CUT_OFF:
                    log.faults.append(_text(event["message"]["content"]))
            case "assistant":
                _note_turn(event["message"]["content"], log)
            case "system" if event["subtype"] == "hook_response":
                log.hooks.append(
                    HookRun(
                        event["hook_event"], event.get("exit_code") or 0, event.get("stderr", "")
                    )
                )
            case "control_request":
                _note_control_request(event, log)
            case "system" if event["subtype"] == "session_state_changed":
                log.is_idle = event["state"] == "idle" and log.has_finished
            case "user" if not isinstance(content := event["message"]["content"], str):
                is_its_own = event.get("isSynthetic") and not event.get("parent_tool_use_id")
                if is_its_own and _text(content).startswith(_ASKS_FOR_THE_REST):
                    log.await_the_rest()
                for block in content:
                    if block["type"] == "tool_result":
                        _note_result(block, log)
            case "system" if event["subtype"] == "api_retry":
                log.faults.append("it had to send a request again")
            case "system" if event["subtype"] == "task_started" and event.get("is_backgrounded"):
                log.in_background.add(event.get("tool_use_id", ""))
            case "system" if event["subtype"] == "task_notification":
                _note_background_ending(event, log)
            case "result" if event.get("api_error") == _STILL_CUT_OFF:
                log.is_cut_off = True
            # Its `subtype` may say "success" even then.
            case "result" if event["is_error"]:
                log.faults.append(str(event.get("result") or event["subtype"]))
            case "result":
                log.finish(event["result"])


def _note_turn(blocks: list[Json], log: EventLog) -> None:
    for block in blocks:
        if block["type"] == "text":
            log.say(block["text"])
        elif block["type"] == "tool_use":
            log.call(
                block["id"],
                _OF_A_PLUGIN.sub("mcp__", block["name"]),
                block["input"],
                *_meant_by(block),
            )


def _note_control_request(event: Json, log: EventLog) -> None:
    """It asks leave for its question tool, and for the few others that need a person's."""
    request = event["request"]

    def allowing(**more: object) -> bytes:
        decision = {"behavior": "allow", "updatedInput": request.get("input", {}) | more}
        response = {"subtype": "success", "request_id": event["request_id"], "response": decision}
        return _as_input({"type": "control_response", "response": response})

    if request.get("tool_name") != _QUESTION_TOOL:
        log.acknowledgements.append(allowing())
        return
    asked = request["input"]["questions"]
    log.ask(
        map(_with_its_options, asked),
        lambda reply: allowing(answers={each["question"]: reply for each in asked}),
    )


def _with_its_options(question: Json) -> str:
    options = question.get("options", ())
    described = (": ".join(filter(None, [o["label"], o.get("description")])) for o in options)
    return "\n- ".join([question["question"], *described])


def _as_input(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _meant_by(call: Json) -> list[Action]:
    match call["name"], call["input"]:
        case "Bash" | "Monitor", {"command": str(command)}:
            return [Action(kind="command", text=command)]
        case "Write" | "Edit", {"file_path": str(path)}:
            return [Action(kind="edit", text=path)]
        case "NotebookEdit", {"notebook_path": str(path)}:
            return [Action(kind="edit", text=path)]
        case "Read", {"file_path": str(path), **rest}:
            return [Action(kind="read", text=path, read_to_the_end=not rest.get("limit"))]
        case "Glob" | "Grep" | "Skill" | "ToolSearch" as name, arguments:
            return [Action(kind="read", text=f"{name} {json.dumps(arguments, ensure_ascii=False)}")]
    return []


def _note_result(block: Json, log: EventLog) -> None:
    call_id, text = block["tool_use_id"], _text(block.get("content", ""))
    name, [meant] = log.open_calls[call_id]
    # Only a question that reached the user is a turn of theirs.
    if name == _QUESTION_TOOL and not block.get("is_error"):
        log.open_calls[call_id] = name, [Action(kind="user", text="")]
    if _NO_SUCH_TOOL.match(text):
        log.missing_tools.add(name)
    elif name == "ToolSearch" and text.startswith("No matching"):
        log.missing_tools.update(re.findall(r"mcp__[\w-]+__[\w-]+", meant.text))
    output = _FOLDER_RESET.sub("", text).replace("(Bash completed with no output)", "")
    if call_id in log.in_background:
        log.answer(call_id, Status.IN_BACKGROUND, "")
    elif meant.kind != "command":
        log.answer(call_id, Status.FAILED if block.get("is_error") else Status.DONE, text)
    elif not block.get("is_error"):
        log.answer(call_id, Status.EXITED, output, 0)
    elif failure := _FAILED_COMMAND.match(output):
        log.answer(call_id, Status.EXITED, failure[2], int(failure[1]))
    else:
        log.answer(call_id, Status.REFUSED, output)


def _note_background_ending(event: Json, log: EventLog) -> None:
    call_id, summary = event.get("tool_use_id", ""), event.get("summary", "")
    if event.get("summary_is_report"):
        has_failed = event["status"] != "completed"
        log.conclude(call_id, Status.FAILED if has_failed else Status.DONE, summary, None)
    elif ending := _BACKGROUND_EXIT.search(summary):
        log.conclude(call_id, Status.EXITED, "", int(ending[1]))


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", f"[{block['type']}]") for block in content)
