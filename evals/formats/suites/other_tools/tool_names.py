"""Another agent's tools are checked by what they do, since each runner has its own names."""

import re

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import compiles
from evals.formats.suites.other_tools.translation import Translated
from judges import js_regex
from judges.counterparts import tool_name

SHELL, SKILL = "bash", "skill"
# These are the names in Claude Code and in Copilot, in lower case, by our pattern for such a call.
_CALLS = {
    "^edit ": ("write", "edit", "multiedit", "create", "create_file", "write_file", "apply_patch"),
    "^read ": ("read", "view", "glob", "grep", "read_file"),
    "^(?:Agent|Task|spawn_agent) ": ("agent", "task"),
}
_FLAGS = re.compile(r"^\(\?[ims]+\)")
_OF_A_PLUGIN = re.compile(r"^mcp__plugin_[^_]+_")


def tools_matching(pattern: str, task: Translated) -> list[str]:
    """Give the tools, of those that have a counterpart here, whose names a pattern matches."""
    mocked = (f"{server}-{tool}" for server, tool in _mocked_tools(task))
    names = (SHELL, SKILL, *(name for names in _CALLS.values() for name in names), *mocked)
    return [name for name in names if js_regex.found(pattern, name)]


def add_tool_use(
    task: Translated, checks: Checks, tool: str, *, wanted: bool, argument: str = ""
) -> None:
    """`argument` is a pattern for a shell's command, a file's path, or another tool's arguments."""
    name = tool.lower()
    if argument and not compiles(checks, argument):
        return
    if name == SHELL:
        checks.command(argument or r"\S", wanted=wanted)
    elif name == SKILL and not argument:
        checks.loads_skill(wanted=wanted)
    elif call := _call_of(task, tool) or (not wanted and f"^{literal(tool)} "):
        rest = _FLAGS.sub("", argument)
        flags = argument.removesuffix(rest)
        checks.call(f"{flags}{call}.*?(?:{rest})" if rest else call, wanted=wanted)
    else:
        checks.cannot_honour(f"the check that the tool {quoted(tool)} is used")


def _call_of(task: Translated, tool: str) -> str | None:
    for server, name in _mocked_tools(task):
        own = tool_name(server, name)
        if _OF_A_PLUGIN.sub("mcp__", tool) in (own, f"{server}-{name}"):
            return f"^{own} "
    return next((call for call, names in _CALLS.items() if tool.lower() in names), None)


def _mocked_tools(task: Translated) -> list[tuple[str, str]]:
    return [(server, tool) for server, each in task.servers.items() for tool in each["tools"]]
