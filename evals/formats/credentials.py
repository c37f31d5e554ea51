"""Removes credentials from text. Kingfisher finds them, and is never asked to verify one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from judges.values import storable

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

REMOVED = "[credential removed]"
# A shorter value may well stand elsewhere with another meaning.
_SHORTEST_TELLING = 8

_NAME = rb"(?:pass(?:word|wd|phrase)|_pass|secret|token|(?:api|access|private|auth)[ _-]?key)"
_QUOTE = rb"\\?[\"'`]"
# Letters with a digit tell a value from a word, and code goes on with a bracket.
_VALUE = rb"(?=[^\s\"'`,;]{0,200}\d)(?=[^\s\"'`,;]{0,200}[a-z])[^\s\"'`,;\\(\[<${]"
_VALUE += rb"[^\s\"'`,;\\(\[]{5,}+(?![(\[])"
# The scanner knows providers' keys as code holds them. These are how people and logs give others.
_IN_CONVERSATION = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rb"%b(?:%b)?(?: is:? |[ \t]{0,9}(?:=>|:=|[=:])[ \t]{0,9})(?:%b)?(%b)"
        % (_NAME, _QUOTE, _QUOTE, _VALUE),
        rb"--[\w-]{0,20}%b (?:%b)?(%b)" % (_NAME, _QUOTE, _VALUE),
        rb"pass(?:word|wd|phrase)(?:%b)?(?: is | ?[=:] ?)%b([^\s\"'`\\$<{][^\n\"'`\\]{3,99})%b"
        % (_QUOTE, _QUOTE, _QUOTE),
        rb"(?-i:(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)=)([^\s\"'`\\$<{\[][^\s\"'`\\]{3,})",
        rb"\b(?:bearer|authorization: (?:basic|token)) ((?=[a-z]{0,200}[\d=_.-])[\w.~+/=-]{12,})",
        rb"\b(?:set-)?cookie: ([^\s=]{1,99}=[^\n\"'\\]{8,})",
        rb"(?-i:\b(sk-(?=[\w-]{0,200}\d)[\w-]{24,}|A[KS]IA[A-Z2-7]{16}\b))",
        # A key whose end was cut off is still most of a key.
        rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:(?:\s|\\n)++[a-z0-9+/=]{16,}+)++)",
    )
]


class Redactor:
    """What it finds in one text it also removes from the others, where no rule might see it."""

    def __init__(self, texts: Iterable[str]) -> None:
        data = storable("\n".join(texts)).encode()
        self._found = {data[start:end].decode(errors="ignore") for start, end in _spans(data)}
        self.removed: set[str] = set()

    def __call__(self, text: str) -> str:
        data = storable(text).encode()
        spans = list(_spans(data))
        for known in self._found:
            if len(known) >= _SHORTEST_TELLING and not known.isalpha() and known in text:
                spans += (each.span() for each in re.finditer(re.escape(known.encode()), data))
        pieces, done = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += [data[done:start], REMOVED.encode()]
                self.removed.add(data[start:end].decode(errors="ignore"))
            done = max(done, end)
        return b"".join([*pieces, data[done:]]).decode(errors="ignore")


def _spans(data: bytes) -> Iterator[tuple[int, int]]:
    for finding in _scanner().scan(data):
        # A hidden finding is a part of a credential, which may be only a host's or a user's name.
        if finding.visible or re.search("secret|token|key|pass", finding.rule_id):
            yield finding.location["start_offset"], finding.location["end_offset"]
    for pattern in _IN_CONVERSATION:
        for match in pattern.finditer(data):
            # A full stop ends the sentence, and a brace the object.
            yield match.start(1), match.start(1) + len(match[1].rstrip(b".)}"))


@cache
def _scanner() -> "Scanner":
    """Its rules take seconds to compile, so the library keeps them in the user's cache folder."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="low"))
