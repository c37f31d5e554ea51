"""The regular expressions of `regex_match`, which people write for JavaScript."""

import regex

SECONDS_PER_SEARCH = 1.0


class PatternError(Exception):
    """A pattern does not compile, or ran out of time."""


def compiled(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise PatternError(str(error)) from error


def found(pattern: str, text: str) -> bool:
    try:
        return compiled(pattern).search(text, timeout=SECONDS_PER_SEARCH) is not None
    except TimeoutError as error:
        raise PatternError(
            f"the pattern {pattern} ran for more than {SECONDS_PER_SEARCH:g} s; simplify it"
        ) from error
