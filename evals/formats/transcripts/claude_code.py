"""Reads the lines of a Claude Code transcript."""

import re
from collections.abc import Iterator

from evals.formats.transcripts.session import (
    Called,
    Json,
    Noted,
    Ran,
    Read,
    Said,
    Session,
    has_images,
    text_of,
)

_INSTRUCTIONS = ("instructions", "nested_memory", "invoked_skills", "skill_listing")
_REMINDER = re.compile(r"(?s)\s?<system-reminder>(.*?)(?:</system-reminder>|\Z)")
# A command that the client handles by itself has these tags in another order.
_INVOCATION = re.compile(
    r"(?s)<command-message>[^<]*</command-message>\s*<command-name>/?([^<]*)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?"
)
# The client writes these in the user's name.
_NOT_TYPED = re.compile(r"<(command-name|local-command-\w+|bash-\w+|task-notification)>")
_WRAPPING = re.compile(r"</?pasted_content[^>]{0,40}>|(?s:<(ide_\w+)>.*?(?:</\1>|\Z))")
_INTERRUPTION = "[Request interrupted by user"
_FIRST_COMMIT = re.compile(r"\nRecent commits:\n([0-9a-f]{7,40}) ")
_CHANGED_FILE = re.compile(r"\nStatus:\n(?!\(clean\))")
_FAILED_COMMAND = re.compile(r"(?s)Exit code (\d{1,3})\b\n?(.*)")
_MCP_TOOL = re.compile(r"mcp__(?:plugin_[^_]+_)?(.+?)__(.+)")
# These are the client's words, in place of the server's.
_NO_REPLY = ("<tool_use_error>", "<persisted-output>")


class ClaudeCodeReader:
    def __init__(self, file: str) -> None:
        self.session = Session("claude-code", file)
        self._calls: dict[str, tuple[str, Json]] = {}
        self._seen: set[str] = set()

    @staticmethod
    def recognises(line: Json) -> bool:
        return isinstance(line.get("sessionId"), str) and "parentUuid" in line

    def note(self, line: Json) -> None:
        session = self.session
        if self.recognises(line):
            if not session.id:
                session.id, session.folder = line["sessionId"], text_of(line.get("cwd"))
                session.is_a_subagents = bool(line.get("isSidechain"))
            # A session that is resumed or compacted may write a line again.
            if (uuid := text_of(line.get("uuid"))) and uuid in self._seen:
                return
            self._seen.add(uuid)
        match line:
            case {"type": "attachment", "attachment": dict(attachment)}:
                self._note_attachment(attachment)
            case {"type": "api-request-shape", "shape": {"tools": list(tools)}}:
                self._note_tools(tools)
            case {"isCompactSummary": True} | {"isApiErrorMessage": True}:
                pass
            case {"type": "user", "isMeta": True, "message": {"content": content}}:
                session.instructions.append(text_of(content))
            case {"type": "user" | "assistant" as role, "message": {"content": content}}:
                for block in content if isinstance(content, list) else ():
                    self._note_block(block, line)
                if line.get("isSidechain"):
                    return
                if role == "user":
                    self._note_message(content, line)
                elif text := text_of(content).strip():
                    session.events.append(Said("assistant", text))

    def _note_attachment(self, attachment: Json) -> None:
        session = self.session
        match attachment:
            case {"type": kind} if kind in _INSTRUCTIONS:
                session.instructions += _texts_in(attachment)
            case {"type": "queued_command", "commandMode": "prompt", "prompt": content}:
                self._note_message(content, attachment)
            case {"type": "deferred_tools_record", "entries": list(tools)}:
                self._note_tools(tools)
            case {"type": "file", "filename": str(path), "content": content}:
                session.events.append(Read(path, "\n".join(_texts_in(content))))
            case {"type": "session_context", "context": {"gitStatus": str(status)}}:
                if not session.commit and (commit := _FIRST_COMMIT.search(status)):
                    session.commit = commit[1]
                    session.had_uncommitted_changes = bool(_CHANGED_FILE.search(status))

    def _note_tools(self, tools: list[object]) -> None:
        for tool in tools:
            match tool:
                case {"name": str(name), "description": str(about), "input_schema": dict(schema)}:
                    if parts := _MCP_TOOL.fullmatch(name):
                        self.session.tools[parts[1], parts[2]] = about, schema

    def _note_message(self, content: object, line: Json) -> None:
        origin, events = line.get("origin"), self.session.events
        if isinstance(origin, dict) and origin.get("kind") != "human":
            return
        text = _WRAPPING.sub("", self._without_reminders(text_of(content))).strip()
        if invocation := _INVOCATION.match(text):
            self.session.filled_in.append(words := (invocation[2] or "").strip())
            events.append(Said("user", words, invocation[1], has_images(content)))
        elif text.startswith(_INTERRUPTION):
            events.append(Noted("Was interrupted by the user."))
        elif text and not _NOT_TYPED.match(text):
            events.append(Said("user", text, has_images=has_images(content)))

    def _note_block(self, block: object, line: Json) -> None:
        match block:
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(given)}:
                self._calls[call] = name, given
                if name == "Skill":
                    self.session.filled_in.append(text_of(given.get("args")))
            case {"type": "tool_result", "tool_use_id": str(call)} if call in self._calls:
                assert isinstance(block, dict)
                self._note_result(*self._calls.pop(call), block, line)
                if feedback := text_of(line.get("userFeedback")).strip():
                    self.session.events.append(Said("user", feedback))

    def _note_result(self, name: str, given: Json, block: Json, line: Json) -> None:
        events, is_error = self.session.events, bool(block.get("is_error"))
        text = self._without_reminders(text_of(block.get("content")))
        details = found if isinstance(found := line.get("toolUseResult"), dict) else {}
        if "toolDenialKind" in line:
            subject = text_of(given.get("command") or given.get("file_path") or given.get("plan"))
            events.append(Noted(f"Was refused the tool {name}: {subject}".removesuffix(": ")))
        elif name == "Bash":
            events.append(_ran(text_of(given.get("command")), text, is_error, details))
        elif name in ("Read", "Grep"):
            events.append(Read(text_of(given.get("file_path") or given.get("path")), text))
        elif name in ("Edit", "Write"):
            events.append(Noted(f"Edited {text_of(given.get('file_path'))}"))
        elif name == "AskUserQuestion" and isinstance(answers := details.get("answers"), dict):
            for question, answer in answers.items():
                events += [Said("assistant", question), Said("user", str(answer))]
        elif (parts := _MCP_TOOL.fullmatch(name)) and not text.startswith(_NO_REPLY):
            events.append(Called(parts[1], parts[2], given, text, is_error))

    def _without_reminders(self, text: str) -> str:
        self.session.instructions += _REMINDER.findall(text)
        return _REMINDER.sub("", text)


def _ran(command: str, text: str, is_error: bool, details: Json) -> Ran:
    if is_error:
        failure = _FAILED_COMMAND.match(text)
        return Ran(command, failure[2], int(failure[1])) if failure else Ran(command)
    if details.get("interrupted") or details.get("backgroundTaskId"):
        return Ran(command)
    # Its model is shown only the start of a long output, among the client's own words.
    streams = [text_of(details[name]) for name in ("stdout", "stderr") if name in details]
    return Ran(command, "\n".join(filter(None, streams)) if streams else text, 0)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
