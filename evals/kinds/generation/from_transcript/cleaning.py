"""Every text passes through here on its way from a transcript to a model, a record or a task."""

import json
import re
from collections.abc import Iterator

from evals.evidence.limits import shortened
from evals.formats.credentials import Redactor
from evals.formats.transcripts.session import Called, Noted, Ran, Read, Said, Session
from evals.kinds.generation.from_transcript.instruction_text import InstructionText
from judges.values import printable

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Cleaner:
    def __init__(self, session: Session, top: str) -> None:
        """Paths under `top` become relative, as an answer works elsewhere."""
        self.redactor = Redactor(_COLOURS.sub("", each) for each in _texts_of(session))
        self.instructions = InstructionText.of(session)
        self._top = top.rstrip("/")

    def __call__(self, text: str, room: int) -> str:
        """It is shortened last, since no rule would know half of a credential."""
        text = self.redactor(_COLOURS.sub("", text))
        text = self.instructions.removed_from(shortened(text, 10 * room))
        if self._top:
            whole = rf"(?<![\w./-]){re.escape(self._top)}(/(?=[\w.])|(?![\w-]|\.\w))"
            text = re.sub(whole, lambda found: "" if found[1] else ".", text)
        return shortened(printable(text), room)

    def keeps(self, text: str) -> bool:
        return self(text, len(text)) == text


def _texts_of(session: Session) -> Iterator[str]:
    for event in session.events:
        match event:
            case Said() | Read() | Noted():
                yield event.text
            case Ran():
                yield from (event.command, event.output)
            case Called():
                yield from (json.dumps(event.arguments, ensure_ascii=False), event.reply)
