"""Finds what a skill works through and no task supplies, and the lines of YAML that would."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evals.formats.files.text import as_text
from evals.formats.limits import MB
from evals.formats.skills.needs import HISTORY, SERVICES, Kind, Need, needs_of
from evals.formats.skills.skill import Skill
from evals.formats.suites.tasks.writer import tasks_text
from judges.tasks import Task

# A fix stays a few lines long. `tools_file` takes a server's whole list.
MOST_TOOLS_IN_A_FIX = 8
_MCP_SETTINGS = (".mcp.json", ".codex/config.toml")
_MAKES_HISTORY = re.compile(r"\bgit\b[^\n;&|]{0,200}\b(am|clone|commit|fast-import|fetch|pull)\b")
# A prompt may hold the log or the diff that the skill would have asked git for.
_PASTED_HISTORY = re.compile(
    r"(?m)^(diff --git |@@ -\d|commit [0-9a-f]{7}|[-* ]{0,4}[0-9a-f]{7,12} )"
)
_SOME_HISTORY = [
    "git switch -c feature",
    "echo 'A change' >> NOTES.md && git add NOTES.md && git commit -m 'Add a note'",
]


@dataclass(frozen=True)
class Supplies:
    """A suite's tasks give a skill these things to work with."""

    tasks: Sequence[Task]
    # These are the suite's files.
    files: Mapping[str, bytes]
    # Only a real client starts the servers that a project's settings name.
    has_a_client: bool = True
    # Without one, no real program runs and no repository is seen.
    has_a_workspace: bool = True

    def lacking_for(self, skill: Skill) -> list[Need]:
        return self.lacking([each for each in needs_of(skill) if each.kind is not Kind.USER])

    def lacking(self, needs: Sequence[Need]) -> list[Need]:
        met = [each for each in needs if self._meets(each, needs)]
        services = {each.service for each in met} - {""}
        return [each for each in needs if each not in met and each.service not in services]

    def _meets(self, need: Need, needs: Sequence[Need]) -> bool:
        if need.kind is Kind.USER:
            return any(task.user for task in self.tasks)
        if need.kind is Kind.HISTORY:
            return any(map(self._has_history, self.tasks))
        if any(_are_alike(need, each) for each in self._mocked):
            return True
        if need.kind is Kind.COMMAND:
            return self.has_a_workspace and any(_has_the_program(t, need.name) for t in self.tasks)
        # A skill that names no tool may have been understood under another name.
        spare = (each for each in self._mocked if not any(_are_alike(each, n) for n in needs))
        if not need.tools and any(each.kind is Kind.SERVER for each in spare):
            return True
        paths = (path for task in self.tasks for path in task.files)
        return self.has_a_client and any(path in _MCP_SETTINGS for path in paths)

    @cached_property
    def _mocked(self) -> list[Need]:
        commands = {name for task in self.tasks for name in task.mocks.commands}
        tools: dict[str, set[str]] = {}
        for task in self.tasks:
            for name, server in task.mocks.mcp.items():
                tools.setdefault(name, set()).update(server.tools)
        return [
            *(Need(Kind.COMMAND, name) for name in commands),
            *(Need(Kind.SERVER, name, tuple(own)) for name, own in tools.items()),
        ]

    def _has_history(self, task: Task) -> bool:
        setup = "\n".join(task.setup)
        scripts = (self.files[path][:MB] for name, path in task.files.items() if name in setup)
        commands = [setup, *(as_text(each) or "" for each in scripts)]
        texts = [task.context, *(turn.content for turn in task.turns)]
        is_there = task.repository or task.environment or any(map(_MAKES_HISTORY.search, commands))
        return bool(is_there and self.has_a_workspace) or any(map(_PASTED_HISTORY.search, texts))


def _are_alike(one: Need, other: Need) -> bool:
    if not (one.name and other.name):
        return False
    shorter, longer = sorted((one.service, other.service), key=len)
    has_its_name = shorter == longer or (len(shorter) > len("git") and shorter in longer)
    return has_its_name or not set(one.tools).isdisjoint(other.tools)


def _has_the_program(task: Task, name: str) -> bool:
    """It may have the real one and its service, or a stand-in of the suite's own making."""
    is_a_file = any(posixpath.basename(path) == name for path in task.files)
    is_set_up = any(name in re.split(r"[^\w-]+", each) for each in task.setup)
    return bool(task.network or task.environment or is_a_file or is_set_up)


def yaml_that_supplies(needs: Sequence[Need]) -> str:
    """Give lines for the top of a tasks.yaml. Whoever pastes them has to say what is in there."""
    commands = {each.name: _about(each) for each in needs if each.kind is Kind.COMMAND}
    servers = {
        each.name: _about(each) | {"tools": _tools(each)}
        for each in needs
        if each.kind is Kind.SERVER
    }
    mocks = {key: each for key, each in {"commands": commands, "mcp": servers}.items() if each}
    entries = {"mocks": mocks, "setup": _SOME_HISTORY * (HISTORY in needs)}
    return tasks_text({key: each for key, each in entries.items() if each})


def _about(need: Need) -> dict[str, object]:
    service = SERVICES.get(need.name, need.name)
    return {"about": f"Stands in for {service}. Say here what it holds."}


def _tools(server: Need) -> dict[str, object]:
    if not server.tools:
        return {"its_tool": {"description": "Put each real tool's name and purpose here."}}
    return {name: {} for name in server.tools[:MOST_TOOLS_IN_A_FIX]}
