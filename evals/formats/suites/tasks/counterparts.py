"""Reads a task's user and mocks, and adds them to those of its suite."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evals.formats.findings import quoted
from evals.formats.limits import MAX_MOCKS_CHARS
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.pattern_checks import check_pattern
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.suites.tasks import counterparts_schema as schema
from evals.formats.suites.tasks.tool_lists import read_tool_list, schema_fault
from evals.formats.syntax.document import Document, Place, keys_of
from evals.formats.syntax.fields import Entry
from judges.counterparts import (
    LONGEST_TOOL_NAME,
    MockCommand,
    MockReply,
    Mocks,
    MockServer,
    MockTool,
    User,
    tool_name,
)
from judges.tasks import Task

COUNTERPART_KEYS = keys_of(schema.CounterpartsEntry)
_COMMAND_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,63}")
_SERVER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
# A sandbox and the real clients run these for themselves.
_NEVER_MOCKED = ("bash", "env", "git", "sh")


class Counterparts(NamedTuple):
    user: User | None = None
    mocks: Mocks = Mocks()


@dataclass(frozen=True)
class CounterpartsReader:
    document: Document
    files: SuiteFiles
    subject: str

    def read(self, parent: Place, usual: Counterparts | None = None) -> Counterparts:
        """A task's user replaces the suite's. Its mocks' replies come before the suite's."""
        usual = usual or Counterparts()
        written = [key for key in COUNTERPART_KEYS if key in self.document.keys_at(parent)]
        entry = written and self.document.read(schema.CounterpartsEntry, parent, self.subject)
        if not entry:
            return usual
        for key in (each for each in written if not self.document.at((*parent, each))):
            self._error((*parent, key), f"`{key}` is empty", "Fill it in, or remove it")
        user = self._user((*parent, "user"), entry.user) if entry.user else usual.user
        mocks = self._mocks((*parent, "mocks"), entry.mocks, usual.mocks) if entry.mocks else None
        return Counterparts(user, mocks or usual.mocks)

    def _user(self, place: Place, entry: schema.UserEntry) -> User:
        self._refuse_other_keys(place, schema.UserEntry)
        if bool(entry.knows) == bool(entry.replies) and self.document.at(place):
            fix = "Write {knows: What the user would say if asked.} or {replies: [Yes., No.]}"
            self._error(place, "`user` must have either `knows` or `replies`", fix)
        if entry.knows:
            return User(knows=entry.knows.strip(), max_turns=entry.max_turns)
        if "max_turns" in entry.model_fields_set:
            self._error(place, "`max_turns` has no effect on fixed replies", "Remove it")
        return User(replies=tuple(entry.replies))

    def _mocks(self, place: Place, entry: schema.MocksEntry, usual: Mocks) -> Mocks:
        self._refuse_other_keys(place, schema.MocksEntry)
        commands = {
            name: self._command((*place, "commands", name), each, usual.commands.get(name))
            for name, each in entry.commands.items()
        }
        servers = {
            name: self._server((*place, "mcp", name), each, usual.mcp.get(name))
            for name, each in entry.mcp.items()
        }
        return Mocks(commands=usual.commands | commands, mcp=usual.mcp | servers)

    def _command(
        self, place: Place, entry: schema.CommandEntry, usual: MockCommand | None
    ) -> MockCommand:
        self._refuse_other_keys(place, schema.CommandEntry)
        name, usual = str(place[-1]), usual or MockCommand()
        if name in _NEVER_MOCKED:
            fix = "Remove it. For a history, use `repository` or `setup`"
            self._error(place, f"{name} cannot be mocked, as the sandbox itself needs it", fix)
        elif not _COMMAND_NAME.fullmatch(name):
            fix = "Name only the program, and put its arguments under a reply's `match`"
            self._error(place, f"{quoted(name)} is not the name of a command", fix)
        command = MockCommand(
            about=entry.about.strip() or usual.about,
            replies=self._replies(place, entry.replies) + usual.replies,
        )
        if not (command.about or command.replies):
            self._error(place, f"the mock of {name} answers nothing", "Add `replies` or `about`")
        return command

    def _server(
        self, place: Place, entry: schema.ServerEntry, usual: MockServer | None
    ) -> MockServer:
        self._refuse_other_keys(place, schema.ServerEntry)
        name, usual = str(place[-1]), usual or MockServer()
        if not _SERVER_NAME.fullmatch(name):
            fix = "Use up to 40 letters, digits, `-` and `_`"
            self._error(place, f"{quoted(name)} is not the name of a server", fix)
        tools = dict(usual.tools)
        if entry.tools_file:
            file_list = FileList(self.document, self.subject, self.files)
            tools |= read_tool_list(file_list, (*place, "tools_file"), entry.tools_file)
        for tool, each in entry.tools.items():
            written = each or schema.ToolEntry()
            if entry.tools_file and tools and tool not in tools and not written.description:
                fix = "Correct its name, or give it a `description`"
                self._error(
                    (*place, "tools", tool), f"{entry.tools_file} lacks {quoted(tool)}", fix
                )
            tools[tool] = self._tool((*place, "tools", tool), written, tools.get(tool))
        if not (tools or entry.tools_file):
            self._error(place, f"the server {name} has no tool", "Add `tools` or `tools_file`")
        self._check_names(place, [tool_name(name, tool) for tool in tools])
        return MockServer(about=entry.about.strip() or usual.about, tools=tools)

    def _tool(self, place: Place, entry: schema.ToolEntry, usual: MockTool | None) -> MockTool:
        self._refuse_other_keys(place, schema.ToolEntry)
        usual = usual or MockTool()
        if entry.input_schema and (fault := schema_fault(entry.input_schema)):
            fix = "Write a JSON Schema, such as {type: object, properties: {id: {type: string}}}"
            self._error((*place, "input_schema"), f"`input_schema` {fault}", fix)
        return MockTool(
            description=entry.description or usual.description,
            input_schema=entry.input_schema or usual.input_schema,
            replies=self._replies(place, entry.replies) + usual.replies,
        )

    def _replies(
        self, parent: Place, entries: Sequence[schema.CommandReplyEntry | schema.ToolReplyEntry]
    ) -> tuple[MockReply, ...]:
        replies: list[MockReply] = []
        is_a_list = isinstance(self.document.at((*parent, "replies")), list)
        for index, entry in enumerate(entries):
            place = (*parent, "replies", index) if is_a_list else (*parent, "replies")
            self._refuse_other_keys(place, type(entry))
            if entry.match:
                check_pattern(self.document, (*place, "match"), self.subject, entry.match)
            if any(each.match in ("", entry.match) and not each.once for each in replies):
                fix = "Move it up, or give the earlier one `once: true`"
                self._error(place, "an earlier reply takes every call that this one would", fix)
            code = entry.exit_code if isinstance(entry, schema.CommandReplyEntry) else entry.error
            replies.append(
                MockReply(match=entry.match, text=entry.text, exit_code=int(code), once=entry.once)
            )
        return tuple(replies)

    def _check_names(self, place: Place, names: Sequence[str]) -> None:
        for name in dict.fromkeys(names):
            if len(name) > LONGEST_TOOL_NAME:
                problem = (
                    f"{quoted(name)} is over the {LONGEST_TOOL_NAME} characters of a tool's name"
                )
                self._error(place, problem, "Shorten the server's name, or the tool's")
            elif names.count(name) > 1:
                self._error(place, f"two tools are both called {name}", "Rename one")

    def _refuse_other_keys(self, place: Place, shape: type[Entry]) -> None:
        self.document.refuse_other_keys(
            place, keys_of(shape), f"`{_key_of(place)}` in {self.subject}"
        )

    def _error(self, place: Place, problem: str, fix: str) -> None:
        self.document.error(place, f"in {self.subject}, {problem}", fix)


def check_size_of_mocks(document: Document, tasks: Sequence[Task]) -> None:
    """Each task is stored with its own copy of the suite's mocks."""
    size = 0
    for task in tasks:
        size += len(json.dumps(task.mocks.model_dump())) if task.mocks else 0
        if size > MAX_MOCKS_CHARS:
            problem = f"the tasks' mocks come to more than {MAX_MOCKS_CHARS:,} characters in all"
            document.error(("mocks",), problem, "Give each task only the mocks that it needs")
            return


def _key_of(place: Place) -> str:
    return next(step for step in reversed(place) if isinstance(step, str))[:80]
