"""Reads the lines of a Codex transcript."""

import re
from dataclasses import replace

from evals.formats.transcripts.session import (
    Called,
    Json,
    Noted,
    Ran,
    Said,
    Session,
    has_images,
    text_of,
)

# The client sends these in the user's name.
_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>")
_INSTRUCTION_FILE = "# AGENTS.md instructions"


class CodexReader:
    def __init__(self, file: str) -> None:
        self.session = Session("codex", file)

    @staticmethod
    def recognises(line: Json) -> bool:
        return line.get("type") == "session_meta" and isinstance(line.get("payload"), dict)

    def note(self, line: Json) -> None:
        session = self.session
        match line.get("type"), line.get("payload"):
            case "session_meta", dict(start) if not session.id:
                session.id = text_of(start.get("session_id") or start.get("id"))
                session.is_a_subagents = start.get("thread_source") == "subagent"
                session.folder = text_of(start.get("cwd"))
                if isinstance(git := start.get("git"), dict):
                    session.commit = text_of(git.get("commit_hash"))
                    session.remote = text_of(git.get("repository_url"))
            case "event_msg", {"type": "item_completed", "item": dict(item)}:
                self._note_item(item)
            case "event_msg", {"type": "turn_aborted", "reason": "interrupted"}:
                session.events.append(Noted("Was interrupted by the user."))
            case "response_item", {"role": "developer", "content": content}:
                session.instructions.append(text_of(content))
            case "response_item", {"role": "user", "content": list(blocks)}:
                for block in blocks:
                    self._note_addition(text_of([block]))

    def _note_item(self, item: Json) -> None:
        events = self.session.events
        match item:
            case {"type": "UserMessage", "content": content} if text_of(content).strip():
                events.append(Said("user", text_of(content).strip(), "", has_images(content)))
            case {"type": "AgentMessage", "content": content}:
                events.append(Said("assistant", text_of(content).strip()))
            case {"type": "CommandExecution", "source": "user_shell"}:
                pass
            case {"type": "CommandExecution", "command": [*_, str(command)]}:
                code = item.get("exit_code")
                ending = code if isinstance(code, int) and code >= 0 else None
                events.append(Ran(command, text_of(item.get("aggregated_output")), ending))
            case {"type": "FileChange", "changes": dict(changes)}:
                events += (Noted(f"Edited {path}") for path in changes)
            case {"type": "McpToolCall", "server": str(server), "tool": str(tool)}:
                given, result = item.get("arguments") or {}, item.get("result")
                if isinstance(given, dict) and isinstance(result, dict):
                    reply, is_error = text_of(result.get("content")), bool(result.get("isError"))
                    events.append(Called(server, tool, given, reply, is_error))

    def _note_addition(self, text: str) -> None:
        """A skill's text follows the message that named it."""
        skill, events = _SKILL.match(text), self.session.events
        if skill or text.startswith(_INSTRUCTION_FILE):
            self.session.instructions.append(text)
        if skill and events and isinstance(said := events[-1], Said):
            mention = rf"\${re.escape(skill[1])}(?![\w-])"
            if opening := re.match(mention, said.text):
                said = replace(said, text=said.text[opening.end() :].strip(), invoked=skill[1])
            events[-1] = replace(said, text=re.sub(mention, lambda m: m[0][1:], said.text))
