"""Turns what services really replied into a task's mocks."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from evals.evidence.programs import Invocation
from evals.evidence.shell import invocations_in, statements_in
from evals.formats.skills.needs import SERVICES
from evals.formats.suites.checks import literal
from evals.formats.suites.tasks.tool_lists import schema_fault
from evals.formats.transcripts.session import Called, Json, Ran, Session
from evals.kinds.generation.from_transcript.cleaning import Cleaner
from judges.counterparts import LONGEST_TOOL_NAME, tool_name

REPLY_CHARACTERS = 8000
# The simulator is sent a service's replies with each call that it answers.
TASK_CHARACTERS = 100_000
ABOUT = "A real service, which gave the fixed replies. Answer other calls in keeping with them."
# Another answer will not word a longer argument, such as a comment, in the same way.
_LONGEST_ARGUMENT = 60
_MOST_ARGUMENTS = 8
_SILENT = ("cd", "export", "sleep")
# Beside these, what a command prints is still the service's reply.
_HARMLESS = (*_SILENT, "cat", "echo", "head", "tail")
_NOT_INSTALLED = 127
# Such a call's whole reply may be a credential, of a form that no rule knows.
_FETCHES_CREDENTIALS = re.compile(
    r"(?i)secret|token|passw|credential|vault|decrypt|(?<![a-z])(auth|config|env|keys?)(?![a-z])"
)
_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object"}


class _Reply(NamedTuple):
    match: str
    # A reply whose pattern says more is tried first.
    rank: int
    fields: Json


class MockMaker:
    def __init__(self, session: Session, clean: Cleaner) -> None:
        self._session, self._clean, self._room = session, clean, TASK_CHARACTERS
        self._commands: dict[str, list[_Reply]] = {}
        self._tools: dict[tuple[str, str], list[_Reply]] = {}
        self._seen_arguments: dict[tuple[str, str], Json] = defaultdict(dict)
        self.kept = self.left_out = 0
        for event in session.events:
            if isinstance(event, Ran):
                self._note_command(event)
            elif isinstance(event, Called):
                self._note_call(event)

    def entry(self) -> Json:
        commands = {
            name: {"about": ABOUT, **_listed(replies)} for name, replies in self._commands.items()
        }
        servers: Json = {}
        for (server, tool), replies in self._tools.items():
            tools = servers.setdefault(_spelt(server), {"about": ABOUT, "tools": {}})["tools"]
            tools[_spelt(tool)] = self._definition(server, tool) | _listed(replies)
        return {key: each for key, each in (("commands", commands), ("mcp", servers)) if each}

    def _note_command(self, ran: Ran) -> None:
        calls = [each for each in invocations_in(ran.command) if each.program in SERVICES]
        if not calls or ran.exit_code in (None, _NOT_INSTALLED):
            return
        for each in calls:
            self._commands.setdefault(each.program, [])
        program, words = calls[0].program, calls[0].words[1:]
        plain = list(takewhile(self._is_plain, words[: 2 * _MOST_ARGUMENTS]))
        is_secret = any(_FETCHES_CREDENTIALS.search(each) for each in words if " " not in each)
        if is_secret or not _prints_only(calls[0], ran.command):
            self.left_out += len(calls)
            return
        is_whole = len(plain) == len(words)
        match = f"^{literal(' '.join(plain))}{'$' if is_whole else ' ' * bool(plain)}"
        ending = {"exit_code": min(ran.exit_code, 255)} if ran.exit_code else {}
        self._keep(self._commands[program], match, len(plain) + is_whole, ran.output, ending)

    def _note_call(self, call: Called) -> None:
        name, key = tool_name(_spelt(call.server), _spelt(call.tool)), (call.server, call.tool)
        if len(name) > LONGEST_TOOL_NAME or len(call.server) > 40 or not all(map(_spelt, key)):
            self.left_out += 1
            return
        replies = self._tools.setdefault(key, [])
        self._seen_arguments[key] |= call.arguments
        if _FETCHES_CREDENTIALS.search(call.tool):
            self.left_out += 1
            return
        pairs = list(self._patterns_of(call.arguments))[:_MOST_ARGUMENTS]
        self._keep(
            replies,
            ".*".join(pairs),
            len(pairs),
            call.reply,
            {"error": True} if call.is_error else {},
        )

    def _keep(self, replies: list[_Reply], match: str, rank: int, text: str, ending: Json) -> None:
        text = self._clean(text, REPLY_CHARACTERS)
        size = len(text) + len(match) + _LONGEST_ARGUMENT
        if size > self._room:
            self.left_out += 1
            return
        self._room -= size
        self.kept += 1
        replies.append(_Reply(match, rank, {"text": text, **ending}))

    def _is_plain(self, word: str) -> bool:
        is_simple = 0 < len(word) <= _LONGEST_ARGUMENT and not re.search(r"[\s$`]", word)
        return is_simple and self._clean.keeps(word)

    def _patterns_of(self, arguments: Json) -> Iterator[str]:
        for name, value in sorted(arguments.items()):
            pair = json.dumps({name: value}, ensure_ascii=False)[1:-1]
            is_short = len(pair) <= _LONGEST_ARGUMENT and not isinstance(value, dict | list)
            if is_short and self._clean.keeps(pair):
                yield literal(pair) + ("" if isinstance(value, str) else "[,}]")

    def _definition(self, server: str, tool: str) -> Json:
        """Codex records no definitions, so its calls must show what a tool takes."""
        about, schema = self._session.tools.get((server, tool), ("", {}))
        written = self._clean.redactor(json.dumps(schema, ensure_ascii=False))
        if not schema or schema_fault(written):
            properties = {
                name: {"type": _JSON_TYPES[type(value)]} if type(value) in _JSON_TYPES else {}
                for name, value in self._seen_arguments[server, tool].items()
                if self._is_plain(name)
            }
            written = json.dumps({"type": "object", "properties": properties})
        description = {"description": self._clean(about, REPLY_CHARACTERS)} if about else {}
        return description | {"input_schema": written}


def _prints_only(call: Invocation, command: str) -> bool:
    """The output of a pipeline or a script is not what the service replied."""
    statements = [
        statement
        for statement in statements_in(command)
        if any(each.program not in _SILENT for each in statement.invocations)
    ]
    if len(statements) != 1 or statements[0].redirects_to_a_file or statements[0].parts:
        return False
    return [each for each in statements[0].invocations if each.program not in _HARMLESS] == [call]


def _listed(replies: Sequence[_Reply]) -> Json:
    """A call that was repeated gets its replies in their order, and then the last one again."""
    entries = []
    ordered = sorted(replies, key=lambda each: (-each.rank, each.match))
    for match, alike in groupby(ordered, key=lambda each: each.match):
        *earlier, last = (fields for fields, _ in groupby(each.fields for each in alike))
        pattern = {"match": match} if match else {}
        entries += [*(pattern | each | {"once": True} for each in earlier), pattern | last]
    return {"replies": entries} if entries else {}


def _spelt(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name).lstrip("_-")
