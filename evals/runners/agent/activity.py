"""An agent's tool calls show which of a skill's files it used, and which commands never ran."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from evals.providers.messages import ToolResult
from evals.runners.agent import commands, shell_syntax
from evals.runners.agent.file_tools import CUT_MARK
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH
from judges.pairs import Activity

# These look at a file without showing all that it holds.
_GLANCE = re.compile("du|echo|file|find|for|grep|head|ls|rg|stat|tail|test|tree|wc")
# In a shell, the exit code may be that of a later program.
_CRASH = "Traceback (most recent call last)"


class ToolUse(NamedTuple):
    name: str
    # These are as they were carried out, with the full paths of a skill's files.
    arguments: dict[str, str]
    result: ToolResult
    # Where a command also read the skill, this is what the rest of it printed.
    work_output: str | None = None

    def rewritten(self, rewrite: Callable[[str], str]) -> "ToolUse":
        return self._replace(
            arguments={name: rewrite(text) for name, text in self.arguments.items()},
            result=self.result.model_copy(update={"text": rewrite(self.result.text)}),
        )


def activity_of(
    uses: Sequence[ToolUse],
    skill_files: Collection[str],
    unreadable_outputs: Iterable[str],
    instructions: str,
) -> Activity:
    # An agent with a shell may look for any program. Only one that its skill names is needed.
    absent = (name for use in uses for name in commands.missing_in_a_shell(use.result))
    named = set(re.findall(r"[\w+-]+", instructions))
    overall = Activity(
        unreadable_outputs=frozenset(unreadable_outputs), missing=frozenset(named & set(absent))
    )
    return Activity.combined([overall, *(_of_use(use, skill_files) for use in uses)])


def _of_use(use: ToolUse, skill_files: Collection[str]) -> Activity:
    if use.name == "run_command":
        return _of_command(use.arguments["command"], use.result, skill_files)
    if use.name != "read_file" or use.result.is_error or CUT_MARK in use.result.text:
        return Activity()
    return Activity(files_read=_among(skill_files, [use.arguments["path"]], WORKSPACE_PATH))


def _of_command(command: str, result: ToolResult, skill_files: Collection[str]) -> Activity:
    program = "".join(command.split()[:1])
    scripts: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    for words, folder in _programs(command):
        scripts |= _among(skill_files, shell_syntax.executed(words), folder)
        if not _GLANCE.fullmatch(shell_syntax.program_of(words)):
            paths = [*words, *re.findall(rf"{SKILLS_PATH}/[\w./-]+", " ".join(words))]
            read |= _among(skill_files, paths, folder)
    if commands.is_missing(result):
        return Activity(missing=frozenset([program]), scripts_tried=scripts)
    if not commands.was_started(result):
        return Activity(refused=frozenset([program]), scripts_tried=scripts)
    has_failed = _CRASH in result.text or commands.missing_in_a_shell(result)
    return Activity(
        ran_a_command=True,
        files_read=read,
        scripts_tried=scripts,
        scripts_run=scripts if commands.has_succeeded(result) and not has_failed else frozenset(),
    )


def _programs(command: str) -> Iterator[tuple[list[str], str]]:
    for pipeline, folder in shell_syntax.with_folders(command):
        yield from ((words, folder) for words in pipeline.stages)


def _among(skill_files: Collection[str], paths: Iterable[str], folder: str) -> frozenset[str]:
    absolute = (posixpath.normpath(posixpath.join(folder, path)) for path in paths)
    return frozenset(path.removeprefix(f"{SKILLS_PATH}/") for path in absolute) & set(skill_files)
