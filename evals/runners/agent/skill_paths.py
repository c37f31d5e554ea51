"""A skill names its files relative to its own folder, and the agent works in another.

Links in the workspace would show in its listings and give the arm away, so calls are rewritten.
"""

import json
import posixpath
import re

from evals.providers.messages import ToolCall
from evals.runners.agent import shell_syntax
from evals.runners.agent.toolsets import arguments_of
from evals.runners.agent.workspace import Workspace
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH


def with_skill_paths(call: ToolCall, workspace: Workspace) -> ToolCall | None:
    """Give the call with the full paths of the skill's files, or None if it needs no change."""
    given = arguments_of(call)
    resolved = given
    if call.name == "read_file":
        resolved = {"path": _in_a_skill(given["path"], workspace) or given["path"]}
    elif call.name == "run_command":
        resolved = {"command": with_full_paths(given["command"], workspace)}
    if resolved == given:
        return None
    return call.model_copy(update={"arguments": json.dumps(resolved)})


def with_full_paths(command: str, workspace: Workspace) -> str:
    """Only what is run or plainly read is looked for, so nothing is ever written to the skill."""
    done, end = "", 0
    for pipeline, folder in shell_syntax.with_folders(command):
        text = pipeline.text
        for words in pipeline.stages:
            is_a_reading = pipeline.only_reads and words[0] != "echo"
            for word in words[1:] if is_a_reading else shell_syntax.executed(words):
                if found := _in_a_skill(word, workspace, folder):
                    text = _with_word_replaced(text, word, found)
        done += command[end : pipeline.start] + text
        end = pipeline.start + len(pipeline.text)
    return done + command[end:]


def _with_word_replaced(text: str, word: str, replacement: str) -> str:
    return re.sub(
        rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", lambda _: replacement, text, count=1
    )


def _in_a_skill(path: str, workspace: Workspace, folder: str = WORKSPACE_PATH) -> str | None:
    """The workspace's own file comes first."""
    wanted = posixpath.normpath(path)
    found = next((each for each in workspace.skill_files if each.partition("/")[2] == wanted), None)
    here = posixpath.normpath(posixpath.join(folder, wanted))
    if not found or workspace.has(here.removeprefix(f"{WORKSPACE_PATH}/")):
        return None
    return f"{SKILLS_PATH}/{found}"
