"""A skill counts as loaded once its instructions have reached the model.

The requests show that alike for every client, however it came about: through a tool, a command, a
subagent or the skill's name.
"""

import re
from collections.abc import Iterable, Sequence

from evals.providers.messages import Request

MOST_MARKS = 7
TELLING_LETTERS = 20
# A client fills in placeholders and commands, and JSON writes line ends and tabs with letters.
_BREAK = re.compile(r"[\r\n\t]|\$\S+|\{baseDir\}|```!.*?```|!`[^`]*`|<!--.*?-->", re.DOTALL)


def marks_of(body: str, shown_anyway: Iterable[str]) -> tuple[str, ...]:
    """Give the first pieces of a skill's body that a model could see in no other way."""
    elsewhere = [letters_of(text) for text in shown_anyway]
    pieces = dict.fromkeys(filter(None, map(letters_of, _BREAK.split(body))))
    own = [piece for piece in pieces if not any(piece in text for text in elsewhere)]
    telling = [piece for piece in own if len(piece) >= TELLING_LETTERS]
    return tuple(telling[:MOST_MARKS] or sorted(own, key=len)[-1:])


def shows(request: Request, marks: Sequence[str]) -> bool:
    return occur_in(" ".join(each.text for each in request.messages if each.role == "user"), marks)


def occur_in(text: str, marks: Sequence[str]) -> bool:
    """A search that happens on one line of a skill has not loaded it."""
    return are_among(letters_of(text), marks)


def are_among(letters: str, marks: Sequence[str]) -> bool:
    return 2 * sum(mark in letters for mark in marks) > len(marks)


def letters_of(text: str) -> str:
    """Quoting and line numbers leave these as they are."""
    return re.sub(r"\W+", "", text)
