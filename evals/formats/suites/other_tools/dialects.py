"""Patterns of .NET and of Go are carried over to JavaScript's, where they can mean the same."""

import re

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks
from judges import js_regex

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|.", re.DOTALL)
# JavaScript would compile these and read them otherwise: []a], [[:alpha:]] and [a-z-[aeiou]].
_OTHER_SET = re.compile(r"\[\^?\]$|\[.*(\[:\^?\w+:|-\[\w)", re.DOTALL)
_BEFORE_A_LAST_NEWLINE = r"(?=\n?\z)"


def add_dotnet_pattern(checks: Checks, pattern: str, *, wanted: bool) -> None:
    """The validator of dotnet/skills ignores letter case in every pattern."""
    tokens = _TOKEN.findall(pattern)
    ends = [r"\Z"] if re.search(r"\(\?[is]*m", pattern) else [r"\Z", "$"]
    carried = "".join(_BEFORE_A_LAST_NEWLINE if token in ends else token for token in tokens)
    # In .NET a word may hold any letter, and in JavaScript only an ASCII one.
    has_words = not {r"\w", r"\W", r"\b", r"\B"}.isdisjoint(tokens)
    if has_words and any(char.isalpha() and not char.isascii() for char in pattern):
        checks.cannot_honour(f"the pattern {quoted(pattern)}, whose words are not ASCII")
    else:
        add_pattern(checks, f"(?i){carried.removeprefix('(?i)')}", wanted=wanted)


def add_pattern(checks: Checks, pattern: str, *, wanted: bool, glob: str | None = None) -> None:
    """Add a pattern of another dialect, or name it if it needs what JavaScript lacks."""
    if any(map(_OTHER_SET.match, _TOKEN.findall(pattern))):
        checks.cannot_honour(f"the pattern {quoted(pattern)}, whose sets JavaScript lacks")
    elif compiles(checks, pattern):
        checks.pattern(pattern, wanted=wanted, glob=glob)


def compiles(checks: Checks, pattern: str) -> bool:
    """Say whether the pattern can be used, and name it as not honoured if it cannot."""
    try:
        js_regex.compiled(pattern)
    except js_regex.PatternError as error:
        checks.cannot_honour(f"the pattern {quoted(pattern)} ({error})")
        return False
    return True
