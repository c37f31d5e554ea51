"""The regular expressions of `regex_match`, which people write for JavaScript.

A pattern is rewritten token by token for the `regex` module, whose searches can time out.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import regex

SECONDS_PER_SEARCH = 1.0
MAX_PATTERN_CHARS = 2_000
MAX_GROUP_DEPTH = 32
# Compiling writes out every required repeat, so `(a{999}){999}` would be a million nodes.
MAX_EXPANDED_SIZE = 5_000

_ESCAPE = (
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u\{[0-9a-fA-F]{1,6}\}"
    r"|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|[pP]\{[\w=]+\}|0[0-7]{0,2}|[0-9]+|.)"
)
_TOKEN = re.compile(
    rf"(?P<escape>{_ESCAPE})|(?P<set>\[(?:\\.|[^\]\\])*+\])"
    r"|(?P<group>\((?:\?(?:[:=!>]|<[=!]|P?<\w+>|(?P<on>[ims]*)(?:-(?P<off>[ims]+))?[:)]))?)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]+)(?P<open>,[0-9]*)?\})\??)|.",
    re.DOTALL,
)
_SET_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_LINE_ENDS = r"\n\r\u2028\u2029"
_SETS = {
    "d": "0-9",
    "w": "0-9A-Za-z_",
    "s": rf"\t\v\f \xa0\u1680\u2000-\u200a\u202f\u205f\u3000\ufeff{_LINE_ENDS}",
}


class PatternError(Exception):
    """A pattern does not compile, or ran out of time."""


@lru_cache(maxsize=64)
def compiled(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(_translated(pattern)[0], regex.V1, cache_pattern=False)
    except regex.error as error:
        # Its position is in the rewritten pattern, and would mislead.
        raise PatternError(str(error).partition(" at position")[0]) from error


def found(pattern: str, text: str) -> bool:
    return start_of_match(pattern, text) is not None


def start_of_match(pattern: str, text: str) -> int | None:
    try:
        match = compiled(pattern).search(text, timeout=SECONDS_PER_SEARCH)
        return match.start() if match else None
    except (TimeoutError, MemoryError) as error:
        raise PatternError(
            f"the pattern {pattern} ran for more than {SECONDS_PER_SEARCH:g} s; simplify it"
        ) from error


def expanded_size(pattern: str) -> int:
    """Give a measure of what the pattern costs to compile."""
    return _translated(pattern)[1]


@dataclass
class _Group:
    flags: set[str]
    size: int = 0
    # This is the size of the latest item, to which a repeat would apply.
    last: int = 0

    def add(self, size: int) -> None:
        self.size += size
        self.last = size
        if self.size > MAX_EXPANDED_SIZE:
            raise PatternError(f"its repeats add up to more than {MAX_EXPANDED_SIZE:,}")


def _translated(pattern: str) -> tuple[str, int]:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise PatternError(f"it has more than {MAX_PATTERN_CHARS:,} characters")
    groups = [_Group(set())]
    # Without -f, ignoring case would take ß for ss.
    parts = ["(?-f)"]
    for token in _TOKEN.finditer(pattern):
        text = token[0]
        group = groups[-1]
        if token["group"]:
            flags = group.flags.union(token["on"] or "").difference(token["off"] or "")
            if text.endswith(")"):
                group.flags = flags
                group.last = 0
            else:
                groups.append(_Group(flags))
            if len(groups) > MAX_GROUP_DEPTH + 1:
                raise PatternError(f"its groups are nested more than {MAX_GROUP_DEPTH} deep")
        elif text == ")" and len(groups) > 1:
            groups.pop()
            groups[-1].add(group.size + 1)
        elif token["repeat"]:
            if not group.last:
                raise PatternError(f"{text} has nothing to repeat, or is not JavaScript syntax")
            least = int(token["least"] or text.startswith("+"))
            is_exact = token["least"] and not token["open"]
            group.add(group.last * max(least - bool(is_exact), 0))
            group.last = 0
        else:
            group.add(1 + len(text) // 8)
            text = _atom(token, group.flags)
        parts.append(text)
    return "".join(parts), groups[0].size


def _atom(token: re.Match[str], flags: set[str]) -> str:
    text = token[0]
    if token["escape"]:
        return _escape(text)
    if token["set"]:
        return _set(text[1:-1])
    if text == "[":
        raise PatternError("a [ is never closed")
    if text == "." and "s" not in flags:
        return f"[^{_LINE_ENDS}]"
    if text == "^" and "m" in flags:
        return f"(?<![^{_LINE_ENDS}])"
    if text == "$":
        return f"(?![^{_LINE_ENDS}])" if "m" in flags else r"\Z"
    # A brace that is no repeat is a literal; `regex` would read {,2} or {e} as syntax.
    return r"\{" if text == "{" else text


def _escape(text: str) -> str:
    kind = text[1]
    if kind in "bB":
        word = f"(?-i:[{_SETS['w']}])"
        after_word, after_other = ("!", "=") if kind == "b" else ("=", "!")
        return f"(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))"
    if kind in "123456789" or text.startswith(r"\k<"):
        # A group that took no part matches nothing, where `regex` would fail.
        group = text[3:-1] if kind == "k" else text[1:]
        return rf"(?({group})\g<{group}>|)"
    # JavaScript reads \A, \Z and \z as letters, which nobody who writes them means.
    if kind in "AZz":
        return text.replace("z", "Z")
    return f"(?-i:{_member(text)})" if kind in "wW" else _member(text)


def _set(members: str) -> str:
    if members in ("", "^"):
        return "(?s:.)" if members else "(?!)"
    parts = ["^"] if members.startswith("^") else []
    for first, last in _SET_MEMBER.findall(members.removeprefix("^")):
        ends = [_member(end) for end in (first, last) if end]
        is_range = not any(end.startswith(("[", r"\p", r"\P")) for end in ends)
        parts.append(("-" if is_range else r"\-").join(ends))
    return f"[{''.join(parts)}]"


def _member(text: str) -> str:
    """Spell one character, or one class of them, so that it means the same inside a set."""
    if len(text) == 1:
        return rf"\U{ord(text):08x}"
    kind, rest = text[1], text[2:]
    if kind in "dwsDWS":
        return f"[{'^' * kind.isupper()}{_SETS[kind.lower()]}]"
    if kind in "ux" and rest:
        units = [int(digits, 16) for digits in rest.strip("{}").split(r"\u")]
        code = units[0] if len(units) == 1 else 0x10000 + (units[0] & 1023) * 1024 + units[1] % 1024
        if code > 0x10FFFF:
            raise PatternError(f"{text} is beyond Unicode")
        return _member(chr(code))
    if kind == "c" and rest:
        return _member(chr(ord(rest) % 32))
    if kind == "0":
        return _member(chr(int(text[1:], 8)))
    if kind in "bfnrtv" or (kind in "pP" and rest):
        return text
    if kind.isascii() and kind.isalnum():
        raise PatternError(f"{text} is not a JavaScript escape")
    return _member(kind)
