"""An agent's commands and edits are put here into the form that a blind judge may see.

Reading a skill is left out, even as part of a command that does other work. Where a skill's file
is used, it gets a neutral name.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from evals.runners.agent import commands, limits, shell_syntax
from evals.runners.agent.activity import ToolUse
from evals.runners.agent.shell_syntax import Pipeline
from evals.runners.agent.skill_text import without_skill_text
from evals.runners.answers import Action
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH

_SKILL_PATH = re.compile(rf"""(?<![\w.-])(?:\.\.)?{SKILLS_PATH}(?![\w.-])[^\s'"`:;,|&()<>]*""")


def actions_of(uses: Sequence[ToolUse], skill_files: Mapping[str, bytes]) -> Iterator[Action]:
    for use in uses:
        if use.name == "run_command":
            yield from _of_command(use, skill_files)
        elif use.name != "read_file" and not use.result.is_error:
            path = posixpath.normpath(use.arguments["path"]).removeprefix(f"{WORKSPACE_PATH}/")
            yield Action(kind="edit", text=path)


def _of_command(use: ToolUse, skill_files: Mapping[str, bytes]) -> Iterator[Action]:
    command = use.arguments["command"]
    work, readings = _parted(command)
    if not work:
        return
    unmasked = shell_syntax.joined(work)
    was_started = commands.was_started(use.result)
    ending, _, output = use.result.text.partition("\n")
    if not was_started:
        ending, output = "not installed" if commands.is_missing(use.result) else "refused", ""
    if _SKILL_PATH.search(command):
        output = without_skill_text(output, readings, skill_files)
    # What is left of a reading could show as a gap, so no output keeps its blank lines.
    output = "\n".join(line for line in _masked(output).splitlines() if line.strip())
    yield Action(
        kind="command",
        text=limits.shortened(_masked(unmasked), limits.ACTION_COMMAND_CHARACTERS),
        ending=ending.lower().rstrip("."),
        output=limits.shortened(output, limits.ACTION_OUTPUT_CHARACTERS),
        unmasked=unmasked,
        was_started=was_started,
    )


def _parted(command: str) -> tuple[list[Pipeline], list[Pipeline]]:
    """Part a command into its work and its readings of the skill."""
    work, readings = [], []
    has_left_the_workspace = False
    for pipeline, folder in shell_syntax.with_folders(command):
        programs = [shell_syntax.program_of(words) for words in pipeline.stages]
        is_in_a_skill = bool(_SKILL_PATH.match(folder))
        if programs == ["cd"] and folder == WORKSPACE_PATH and not has_left_the_workspace:
            continue
        if pipeline.only_reads and (is_in_a_skill or _SKILL_PATH.search(pipeline.text)):
            readings.append(pipeline)
            work += _rest_of_a_cat(pipeline) if not is_in_a_skill else []
        else:
            work.append(pipeline)
            has_left_the_workspace |= programs == ["cd"]
    return work, readings


def _rest_of_a_cat(reading: Pipeline) -> list[Pipeline]:
    """One `cat` may show a file of the workspace beside the skill's."""
    match reading.stages:
        case [["cat", *words]]:
            others = [word for word in words if not (_SKILL_PATH.search(word) or ">" in word)]
            if any(not word.startswith("-") for word in others):
                return [reading._replace(text=shlex.join(["cat", *others]))]
    return []


def _masked(text: str) -> str:
    return _SKILL_PATH.sub(lambda path: f"file{posixpath.splitext(path[0])[1]}", text)
