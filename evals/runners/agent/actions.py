"""An agent's commands and edits are put here into the form that a blind judge may see.

Reading a skill is left out, even as part of a command that does other work. Where a skill's file
is used, it gets a neutral name.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from evals.formats.text import as_text
from evals.runners.agent import commands, limits, shell_syntax
from evals.runners.agent.activity import ToolUse
from evals.runners.agent.readings import SKILL_PATH, parts_of
from evals.runners.answers import Action
from evals.sandbox.folders import WORKSPACE_PATH

# Other work may well print a shorter line that a skill also has, such as "OK".
TELLING_CHARACTERS = 20


def actions_of(uses: Sequence[ToolUse], skill_files: Mapping[str, bytes]) -> Iterator[Action]:
    skill_text = "\n".join(as_text(data) or "" for data in skill_files.values())
    for use in uses:
        if use.name == "run_command":
            yield from _of_command(use, skill_text)
        elif use.name != "read_file" and not use.result.is_error:
            path = posixpath.normpath(use.arguments["path"]).removeprefix(f"{WORKSPACE_PATH}/")
            yield Action(kind="edit", text=path)


def _of_command(use: ToolUse, skill_text: str) -> Iterator[Action]:
    command = use.arguments["command"]
    if not (work := parts_of(command).work):
        return
    unmasked = shell_syntax.joined(work)
    was_started = commands.was_started(use.result)
    ending, _, output = use.result.text.partition("\n")
    if not was_started:
        ending, output = "not installed" if commands.is_missing(use.result) else "refused", ""
    elif use.work_output is not None:
        output = use.work_output
    # What is left of a reading could show as a gap, so no output keeps its blank lines.
    lines = [line for line in output.splitlines() if line.strip()]
    if SKILL_PATH.search(command):
        lines = [line for line in lines if not _is_quoted_from(skill_text, line.strip())]
    yield Action(
        kind="command",
        text=limits.shortened(_masked(unmasked), limits.ACTION_COMMAND_CHARACTERS),
        ending=ending.lower().rstrip("."),
        output=limits.shortened(_masked("\n".join(lines)), limits.ACTION_OUTPUT_CHARACTERS),
        unmasked=unmasked,
        was_started=was_started,
    )


def _is_quoted_from(skill_text: str, line: str) -> bool:
    return len(line) >= TELLING_CHARACTERS and line in skill_text


def _masked(text: str) -> str:
    return SKILL_PATH.sub(lambda path: f"file{posixpath.splitext(path[0])[1]}", text)
