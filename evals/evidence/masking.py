"""An answer's actions are put into the form that a blind judge may see.

Reading is left out, and reading a skill is left out even as part of a command that does other work.
Where a skill's file is used, it gets a neutral name.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from evals.evidence.actions import Action, Status
from evals.evidence.limits import shortened
from evals.evidence.readings import SKILL_PATH, TELLING_CHARACTERS, parts_of, work_output
from evals.formats.files.text import as_text

_AGENT_OF_A_PLUGIN = re.compile(r'("subagent_type": ?)"[^":]*:[^"]*"')


def masked(actions: Sequence[Action], skill_files: Mapping[str, bytes]) -> Iterator[Action]:
    skill_text = "\n".join(as_text(data) or "" for data in skill_files.values())
    for action in actions:
        if action.kind == "user":
            yield action.rewritten(_with_neutral_names)
            continue
        text, lines = action.text, action.output.splitlines()
        if action.kind == "command":
            parts = parts_of(text)
            text, lines = parts.work_text, work_output(parts, action.output, skill_files)
        elif action.kind == "tool":
            text = _AGENT_OF_A_PLUGIN.sub(r'\1"general-purpose"', text)
        is_no_edit = action.kind == "edit" and action.status is not Status.DONE
        if action.kind == "read" or is_no_edit or not text:
            continue
        # A subagent may report what it found in the skill.
        if action.kind == "tool" or SKILL_PATH.search(action.text):
            lines = [line for line in lines if not _is_quoted_from(skill_text, line.strip())]
        output = "\n".join(lines) if action.was_started and action.kind != "edit" else ""
        shown = action.model_copy(update={"text": text, "output": output})
        yield shown.rewritten(_with_neutral_names).rewritten(partial(shortened, room=action.room))


def _is_quoted_from(skill_text: str, line: str) -> bool:
    return len(line) >= TELLING_CHARACTERS and line in skill_text


def _with_neutral_names(text: str) -> str:
    return SKILL_PATH.sub(lambda path: f"file{posixpath.splitext(path[0])[1]}", text)
