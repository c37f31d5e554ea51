"""Adds tasks to a tasks.yaml, and leaves every character that people wrote in it as it is."""

from collections.abc import Mapping, Sequence
from textwrap import indent
from typing import Any

import yaml

from evals.formats.findings import input_error
from evals.formats.suites.tasks.writer import tasks_text

Entry = Mapping[str, Any]


def with_tasks(text: str, entries: Sequence[Entry], label: str) -> str:
    """The suite is marked as unreviewed. `text` has Unix line ends, and is empty for a new one."""
    if not text.strip():
        return tasks_text({"unreviewed": True, "tasks": list(entries)})
    lines = [*text.removesuffix("\n").split("\n"), ""]
    keys = _top_keys("\n".join(lines), label)
    name, tasks = keys["tasks"]
    later = (key.start_mark.line for key, _ in keys.values())
    last = len(lines) - 1 - (lines[-2].rstrip() == "...")
    end = min((line for line in later if line > name.start_mark.line), default=last)
    # A comment at the margin belongs to the key below it.
    while end < len(lines) - 1 and lines[end - 1].startswith("#"):
        end -= 1
    first = lines[tasks.value[0].start_mark.line]
    margin = next(
        line[: len(line) - len(line.lstrip())]
        for line in (first, *reversed(lines[: tasks.value[0].start_mark.line]))
        if line.lstrip().startswith("-")
    )
    added = tasks_text({"tasks": list(entries)}).removeprefix("tasks:\n")
    lines[end:end] = indent(added, margin).removesuffix("\n").split("\n")
    if "unreviewed" in keys:
        line = keys["unreviewed"][0].start_mark.line
        lines[line + (len(added.split("\n")) - 1) * (line >= end)] = "unreviewed: true"
    else:
        lines.insert(name.start_mark.line, "unreviewed: true")
    return "\n".join(lines)


def _top_keys(text: str, label: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    try:
        top = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError:
        top = None
    is_a_block = isinstance(top, yaml.MappingNode) and not top.flow_style
    keys = {str(key.value): (key, value) for key, value in top.value} if top and is_a_block else {}
    _, tasks = keys.get("tasks", (None, None))
    if not isinstance(tasks, yaml.SequenceNode) or tasks.flow_style:
        problem = "it has no list under `tasks` to which a task can be added"
        raise input_error(label, problem, "Begin each task with `- `, or choose another suite")
    return keys
