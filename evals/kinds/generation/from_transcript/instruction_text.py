"""Finds where a text repeats a skill or an instruction file, which both arms would then get."""

import hashlib
import re
from collections.abc import Iterator
from typing import Self

from evals.evidence.shell import invocations_in
from evals.formats.transcripts.session import Ran, Read, Session
from judges.values import TextSet, Value

LEFT_OUT = "[instructions left out]"
WORDS_IN_A_COPY = 8
_PATH = re.compile(
    r"(?i)(^|/)(SKILL|(AGENTS|CLAUDE)[\w.]*)\.md$|(^|/)skills/.*\.md$"
    r"|\.(claude|codex|agents)/(agents|commands|plugins|prompts|rules|skills)/"
)
# Chinese and Japanese have no spaces. Numbers do not count, as a tool may number a file's lines.
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?<!\\)[^\W\d_{_UNSPACED}]+")


class InstructionText(Value):
    # These are digests of its runs of words, so that the records never hold the text itself.
    runs: TextSet = frozenset()

    @classmethod
    def of(cls, session: Session) -> Self:
        runs: set[str] = set()
        for text in {*session.instructions, *_files_read(session)}:
            for words in session.filled_in:
                # A single word may be the skill's own too.
                text = text.replace(words, "\0") if len(_WORD.findall(words)) > 1 else text
            runs.update(digest for part in text.split("\0") for digest, _, _ in _runs(part))
        return cls(runs=frozenset(runs))

    def is_copied_in(self, text: str) -> bool:
        return any(digest in self.runs for digest, _, _ in _runs(text))

    def removed_from(self, text: str) -> str:
        pieces, done = [], 0
        for digest, start, end in _runs(text):
            if digest in self.runs:
                pieces += [text[done:start], LEFT_OUT] if start >= done else []
                done = end
        return "".join([*pieces, text[done:]])


def _files_read(session: Session) -> Iterator[str]:
    for event in session.events:
        if isinstance(event, Read) and _PATH.search(event.path.replace("\\", "/")):
            yield event.text
        elif isinstance(event, Ran) and event.output:
            readers = (each for each in invocations_in(event.command) if each.only_reads)
            if any(_PATH.search(each.resolve(word)) for each in readers for word in each.operands):
                yield event.output


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    """Give each run's digest and place. Letter case and punctuation make no difference."""
    matches = list(_WORD.finditer(text))
    words = [each[0].casefold() for each in matches]
    for first in range(len(words) - WORDS_IN_A_COPY + 1):
        after = first + WORDS_IN_A_COPY
        digest = hashlib.blake2s(" ".join(words[first:after]).encode(), digest_size=6).hexdigest()
        yield digest, matches[first].start(), matches[after - 1].end()
