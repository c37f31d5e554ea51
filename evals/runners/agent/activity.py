"""An agent's transcript shows which of a skill's files it used, and which commands never ran."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from evals.providers.messages import Message, ToolCall, ToolResult
from evals.runners.agent import tools
from evals.runners.agent.file_tools import CUT_MARK
from evals.runners.tool_loop import ToolError, tool_uses
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH
from judges.pairs import Activity

_INTERPRETER = re.compile(
    r"(python|node|ruby|perl|php|lua|deno|bun|bunx|npx|tsx|uv|uvx|pytest|Rscript|java|go|julia)"
    r"[\d.]*"
)
# After one of these, an interpreter takes the file as data, as in `python -m py_compile FILE`.
_RUN_OTHER_CODE = {"-c", "-e", "-m", "--check", "--eval"}
# These look at a file without showing all that it holds.
_GLANCES = {"du", "file", "find", "grep", "head", "ls", "rg", "stat", "tail", "test", "tree", "wc"}


def activity_of(
    transcript: Sequence[Message], skill_files: Collection[str], unreadable_outputs: Iterable[str]
) -> Activity:
    found = [Activity(unreadable_outputs=frozenset(unreadable_outputs))]
    for call, result in tool_uses(transcript):
        # A call that makes no sense did nothing.
        with suppress(ToolError):
            found.append(_of_call(call, result, skill_files))
    return Activity.combined(found)


def _of_call(call: ToolCall, result: ToolResult, skill_files: Collection[str]) -> Activity:
    arguments = tools.arguments_of(call)
    if call.name == "run_command":
        return _of_command(arguments["command"], result, skill_files)
    if call.name != "read_file" or result.is_error or CUT_MARK in result.text:
        return Activity()
    path = posixpath.normpath(posixpath.join(WORKSPACE_PATH, arguments["path"]))
    read = {path.removeprefix(f"{SKILLS_PATH}/")}.intersection(skill_files)
    return Activity(files_read=frozenset(read))


def _of_command(command: str, result: ToolResult, skill_files: Collection[str]) -> Activity:
    program = "".join(command.split()[:1])
    named = frozenset(
        path
        for path in skill_files
        if re.search(rf"{re.escape(f'{SKILLS_PATH}/{path}')}(?![\w./-])", command)
    )
    scripts = named if _runs_what_it_names(program, command) else frozenset()
    if tools.is_missing(result):
        return Activity(missing=frozenset([program]), scripts_tried=scripts)
    if not tools.was_started(result):
        return Activity(refused=frozenset([program]), scripts_tried=scripts)
    only_glances = posixpath.basename(program) in _GLANCES
    return Activity(
        ran_a_command=True,
        files_read=frozenset() if only_glances else named,
        scripts_tried=scripts,
        scripts_run=scripts if tools.has_succeeded(result) else frozenset(),
    )


def _runs_what_it_names(program: str, command: str) -> bool:
    if _INTERPRETER.fullmatch(posixpath.basename(program)):
        before_the_file = command.partition(f"{SKILLS_PATH}/")[0].split()
        return _RUN_OTHER_CODE.isdisjoint(before_the_file)
    return program.startswith(f"{SKILLS_PATH}/")
