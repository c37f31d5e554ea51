"""This module finds faults in a suite's `regex_match` patterns before any answer is paid for."""

import re
from collections.abc import Iterable

from evals.formats.document import Document, Place
from evals.formats.fields import listed
from evals.formats.findings import quoted
from evals.formats.limits import MAX_PATTERNS_SIZE
from judges import js_regex

# Even the shortest pattern costs this much to compile, in the units of its expanded size.
_LEAST_SIZE = 25


def check_patterns(document: Document, tasks: Iterable[tuple[Place, str]]) -> None:
    total_size = 0
    for task, subject in tasks:
        place = (*task, "assertions", "regex_match")
        written = listed(document.at(place))
        for index, pattern in enumerate(written if isinstance(written, list) else ()):
            if isinstance(pattern, str):
                total_size += max(_check(document, (*place, index), subject, pattern), _LEAST_SIZE)
            if total_size > MAX_PATTERNS_SIZE:
                problem = "the suite has too many patterns, or too many long repeats in them"
                document.error(place, problem, "Use fewer, and `min_length` for lengths")
                return


def _check(document: Document, place: Place, subject: str, pattern: str) -> int:
    """Record the pattern's faults, and return its expanded size."""
    what = f"in {subject}, the pattern {quoted(pattern)}"
    if "\b" in pattern:
        problem = f"{what} holds a backspace, which is what `\\b` means in double quotes"
        document.error(place, problem, "Use single quotes")
    if re.fullmatch(r"/.+/[gimsu]{0,5}", pattern):
        fix = "If they are delimiters, drop them, and write the flag i as a leading (?i)"
        document.warn(place, f"{what} matches its slashes literally", fix)
    try:
        js_regex.compiled(pattern)
    except js_regex.PatternError as error:
        fix = "Correct it; a backslash before a symbol matches the symbol itself"
        document.error(place, f"{what} does not compile: {error}", fix)
        return 0
    return js_regex.expanded_size(pattern)
