"""A draft's services and commits as a model wrote them, and as a tasks.yaml writes them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from evals.formats.skills.needs import Kind, Need
from evals.formats.suites.named_files import workspace_path
from evals.formats.syntax.fields import Entry, one_or_more
from judges.counterparts import LONGEST_TOOL_NAME, tool_name
from judges.questions import UnusableReplyError
from judges.values import Text

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]+")
_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_REF = re.compile(
    r"(?!HEAD$|.*\.lock(/|$))[A-Za-z0-9][\w-]{0,60}([./]\w[\w-]{0,60}){0,3}", re.ASCII
)


class _Argument(Entry):
    name: Text = ""
    type: Text = "string"
    required: bool = False


class _Tool(Entry):
    name: Text = ""
    description: Text = ""
    arguments: Annotated[list[_Argument], BeforeValidator(one_or_more)] = []

    def as_entry(self) -> dict[str, Any]:
        named = [each for each in self.arguments if each.name]
        schema = {
            "type": "object",
            "properties": {
                a.name: {"type": a.type if a.type in _TYPES else "string"} for a in named
            },
            "required": list(dict.fromkeys(each.name for each in named if each.required)),
        }
        kept = {key: value for key, value in schema.items() if value}
        return {"description": self.description} | ({"input_schema": kept} if named else {})


class DraftedService(Entry):
    name: Text = ""
    about: Text = ""
    tools: Annotated[list[_Tool], BeforeValidator(one_or_more)] = []

    def is_for(self, need: Need) -> bool:
        return self.name.strip().lower() == need.name.lower() and bool(self.about.strip())


class DraftedCommit(Entry):
    branch: Text = ""
    message: Text = ""
    path: Text = ""
    content: Text = ""
    tag: Text = ""


def shared_mocks(needs: Sequence[Need], written: Sequence[DraftedService]) -> dict[str, Any]:
    """Every task gets every service, as a skill may call one whatever the task."""
    mocks = own_mocks(needs, written)
    for need in needs:
        services = [each for each in written if each.is_for(need)]
        if not services:
            raise UnusableReplyError(f"its `services` lack {need}")
        if need.kind is Kind.SERVER:
            mocks["mcp"][need.name]["tools"] = _tools(need, services)
    return mocks


def own_mocks(needs: Sequence[Need], written: Sequence[DraftedService]) -> dict[str, Any]:
    mocks: dict[str, Any] = {}
    for need in needs:
        if service := next((each for each in written if each.is_for(need)), None):
            group = mocks.setdefault("mcp" if need.kind is Kind.SERVER else "commands", {})
            group[need.name] = {"about": service.about.strip()}
    return mocks


def _tools(server: Need, services: Sequence[DraftedService]) -> dict[str, Any]:
    # A tool that the skill names must be there, even if the writer forgot it.
    tools: dict[str, Any] = {name: {} for name in server.tools}
    for tool in (each for service in services for each in service.tools):
        name = tool.name.strip().removeprefix(tool_name(server.name, ""))
        if _TOOL_NAME.fullmatch(name) and len(tool_name(server.name, name)) <= LONGEST_TOOL_NAME:
            tools[name] = tool.as_entry()
    if not tools:
        raise UnusableReplyError(f"it gives {server} no tool")
    return tools


def call_pattern(call: str, mocks: dict[str, Any]) -> str:
    """Give the pattern for a call of one of these mocks, or "" if none could get it."""
    name, *words = call.split() or [""]
    if name in mocks.get("commands", {}):
        return " ".join(re.sub(r"[^\w-]", r"\\\g<0>", word) for word in (name, *words))
    for server, mock in mocks.get("mcp", {}).items():
        if (tool := name.removeprefix(tool_name(server, ""))) in mock["tools"]:
            # A bare `get_issue` would also be met by `get_issue_status`.
            return rf"__{tool}\b"
    return ""


def setup_of(commits: Sequence[DraftedCommit]) -> Iterator[str]:
    """A set-up needs no --allow, so the model writes no command and its text is quoted."""
    branches, tags = ["main"], set[str]()
    current = "main"
    for commit in commits:
        branch, tag = commit.branch.strip() or current, commit.tag.strip()
        if branch != current:
            yield f"git switch {branch if branch in branches else f'-c {_new(branch, branches)}'}"
            branches.append(current := branch)
        steps = [*_writing(commit), "git add --all --force"] if commit.path else []
        message = shlex.quote(commit.message.strip() or "Change")
        yield " && ".join([*steps, f"git commit --allow-empty -m {message}"])
        if tag:
            yield f"git tag {_new(tag, [*tags])}"
            tags.add(tag)


def _writing(commit: DraftedCommit) -> Iterator[str]:
    path = f"./{workspace_path(commit.path)}"
    if (folder := posixpath.dirname(path)) != ".":
        yield f"mkdir -p {shlex.quote(folder)}"
    yield f"printf %s {shlex.quote(commit.content)} > {shlex.quote(path)}"


def _new(ref: str, taken: Sequence[str]) -> str:
    """Git keeps `a/b` in a folder, so it cannot stand beside `a`."""
    clashes = any(f"{ref}/".startswith(f"{each}/") or each.startswith(f"{ref}/") for each in taken)
    if clashes or not _REF.fullmatch(ref):
        raise UnusableReplyError("git would refuse the name of one of its branches or tags")
    return ref
