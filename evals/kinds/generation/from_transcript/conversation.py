"""Sorts a session into what its task takes as it is, and what the writer is shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evals.formats.transcripts.session import Called, Event, Json, Noted, Ran, Said, Session
from evals.kinds.generation.from_transcript.cleaning import Cleaner
from evals.kinds.generation.from_transcript.instruction_text import LEFT_OUT, InstructionText
from evals.kinds.generation.from_transcript.mocks import MockMaker
from evals.kinds.generation.from_transcript.repository import start_of
from evals.numbers import counted
from judges.questions import quoted

PROMPT_CHARACTERS = 50_000
MESSAGE_CHARACTERS = 3000
STEP_CHARACTERS = 300
MATERIAL_CHARACTERS = 60_000
# A correction is about what the assistant did last.
STEPS_BEFORE_A_MESSAGE = 8
# Fewer words than this make no request without the name of the command that they followed.
_WORDS_IN_A_REQUEST = 4


def task_id_of(session: Session) -> str:
    """Both clients' file names end as the session's id does."""
    return f"{session.client}-{re.sub(r'[^0-9A-Za-z]', '', session.id)[-12:]}"


@dataclass(frozen=True)
class Conversation:
    file: str
    # This is the task, without its user and its expectations.
    entry: Json
    # This is all that the writer is shown. It is empty if the user said nothing more.
    material: str
    instructions: InstructionText
    summary: str
    warnings: list[str]

    @classmethod
    def of(cls, session: Session, suite_folder: Path) -> Self:
        request, start = session.request, start_of(session, suite_folder)
        assert request
        clean = Cleaner(session, start.top)
        prompt = clean(_wording(request), PROMPT_CHARACTERS)
        entry = {"id": task_id_of(session), "prompt": prompt, **start.fields}
        if request.has_images:
            entry["not_honoured"] = [*entry.get("not_honoured", ()), "the request's images"]
        mocks = MockMaker(session, clean)
        if mocked := mocks.entry():
            entry["mocks"] = mocked
        later = session.events[session.events.index(request) + 1 :]
        blocks, warnings = list(_blocks(later, clean)), [start.warning]
        if LEFT_OUT in prompt:
            warnings.append("Its request quotes a skill or an instruction file. That is left out.")
        if len(shown := _within_the_limit(blocks)) < len(blocks):
            warnings.append("It is too long, so the writer is shown only its beginning.")
        if mocks.left_out:
            warnings.append(
                f"The simulator stands in for {counted(mocks.left_out, 'service call')}."
            )
        material = quoted([("request", clean(prompt, MESSAGE_CHARACTERS)), *shown])
        summary = (
            f"{counted(sum(role == 'user' for role, _ in blocks), 'later message')}, "
            f"{counted(mocks.kept, 'service call')} kept, "
            f"{counted(len(clean.redactor.removed), 'credential')} removed"
        )
        told = list(filter(None, warnings))
        return cls(session.file, entry, material * bool(shown), clean.instructions, summary, told)


def _wording(said: Said) -> str:
    """Only one arm will have the skill, so no message may call it."""
    if not said.invoked or len(said.text.split()) >= _WORDS_IN_A_REQUEST:
        return said.text
    name = re.sub(r"[-_]+", " ", said.invoked.rpartition(":")[2])
    return f"{name.capitalize()} {said.text}".strip() or f"/{said.invoked}"


def _blocks(events: list[Event], clean: Cleaner) -> Iterator[tuple[str, str]]:
    """Give each of the user's messages after what led to it. No tool's output is among that."""
    steps: list[tuple[str, int]] = []
    for event in events:
        match event:
            case Said(role="user"):
                if latest := steps[-STEPS_BEFORE_A_MESSAGE:]:
                    yield "assistant", "\n".join(clean(text, room) for text, room in latest)
                yield "user", clean(_wording(event), MESSAGE_CHARACTERS)
                steps = []
            case Said():
                steps.append((f"Said: {event.text}", MESSAGE_CHARACTERS // 2))
            case Ran():
                steps.append((f"Ran: {event.command}", STEP_CHARACTERS))
            case Called():
                steps.append((f"Called {event.tool} of {event.server}.", STEP_CHARACTERS))
            case Noted():
                steps.append((event.text, STEP_CHARACTERS))


def _within_the_limit(blocks: list[tuple[str, str]]) -> list[tuple[str, str]]:
    size = 0
    for count, (_, text) in enumerate(blocks):
        if (size := size + len(text)) > MATERIAL_CHARACTERS:
            return blocks[:count]
    return blocks
