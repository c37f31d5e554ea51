"""A project may hold the skill's text where no filter finds it: quoted, or in its instructions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evals.evidence.answer import Answer
from evals.formats.skills.skill import Skill
from evals.runners.chat import conversation
from evals.runners.loading import TELLING_LETTERS, marks_of, occur_in
from evals.workspace.folders import is_behind_link
from judges.tasks import Task

# A real client reads these unasked, so they are in no transcript.
_INSTRUCTION_FILES = ("CLAUDE*.md", "AGENTS*.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")


def marks_of_the_candidate(
    candidate: Sequence[Skill], baseline: Sequence[Skill], tasks: Sequence[Task]
) -> tuple[str, ...]:
    """Give pieces of text that only the candidate should show to a model."""
    if not (candidate and any(task.is_staged for task in tasks)):
        return ()
    prompts = (turn.text for task in tasks for turn in conversation(task))
    shared = (data.decode(errors="replace") for skill in baseline for data in skill.files.values())
    marks = marks_of(candidate[0].body, [*prompts, *shared])
    return tuple(mark for mark in marks if len(mark) >= TELLING_LETTERS)


def has_seen(marks: Sequence[str], answer: Answer, instructions_in: Path | None) -> bool:
    told = (result.text for message in answer.transcript for result in message.tool_results)
    printed = (action.output for action in answer.actions or ())
    instructions = _instructions(instructions_in) if instructions_in else ()
    return occur_in(" ".join([*told, *printed, *instructions]), marks)


def _instructions(root: Path) -> Iterator[str]:
    for file in (each for pattern in _INSTRUCTION_FILES for each in root.glob(pattern)):
        if not is_behind_link(root, file) and file.is_file():
            yield file.read_text(errors="replace")
