"""Reads the mocks of `claude plugin eval`: a file `mocks/SERVER/TOOL.md` for each tool."""

import posixpath
from collections.abc import Sequence
from typing import Any, Literal

from evals.formats.findings import quoted
from evals.formats.suites.other_tools.translation import Reading, Translated
from evals.formats.syntax.fields import Entry

_OF_THE_SERVER, _TOOL_LIST = "_server.md", "_tools.json"


class _Mock(Entry):
    type: Literal["fixed", "agent"] = "fixed"
    error: bool = False
    description: str = ""
    # Only a whole server's file has these.
    tools: list[str] = []


def add_mocks(reading: Reading, task: Translated, folders: Sequence[str]) -> None:
    """A later folder's file takes the place of an earlier one's."""
    source = reading.files.sources[0]
    paths = {name: path for each in folders for name, path in source.beside(f"{each}/-").items()}
    for name, path in sorted(paths.items()):
        server, file = posixpath.split(name)
        if not server or "/" in server or server.startswith("."):
            continue
        mock = task.servers.setdefault(server, {"tools": {}})
        if file == _TOOL_LIST:
            _add_tool_list(reading, path, mock["tools"])
        elif file.endswith(".md"):
            _add_mock(reading, task, path, mock)
    task.servers = {name: each for name, each in task.servers.items() if each["tools"]}


def _add_tool_list(reading: Reading, path: str, tools: dict[str, Any]) -> None:
    written = reading.parse(path).value
    listed = written.get("tools") if isinstance(written, dict) else written
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict) and isinstance(each.get("name"), str):
            told = {"description": each.get("description"), "input_schema": each.get("inputSchema")}
            tools.setdefault(each["name"], {}).update({k: v for k, v in told.items() if v})


def _add_mock(reading: Reading, task: Translated, path: str, server: dict[str, Any]) -> None:
    frontmatter, body = reading.markdown(path)
    checks, name = task.checks.at((), frontmatter), posixpath.basename(path)
    if (mock := checks.read(_Mock, f"the mock {quoted(name)}")) is None:
        return
    if name == _OF_THE_SERVER:
        server["tools"] = {each: {} for each in mock.tools} | server["tools"]
    else:
        tool = server["tools"].setdefault(name.removesuffix(".md"), {})
        tool.update({"description": mock.description} if mock.description else {})
        if mock.type == "fixed":
            tool["replies"] = [{"text": body, **({"error": True} if mock.error else {})}]
            if "{{" in body:
                checks.cannot_honour(f"the placeholders in the mock {quoted(name)}")
            return
        body = f"For the tool {name.removesuffix('.md')}: {body}"
    server["about"] = f"{server.get('about', '')}\n\n{body}".strip()
