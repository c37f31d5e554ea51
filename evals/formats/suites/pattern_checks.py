"""Finds faults in a suite's patterns and globs before any answer is paid for."""

import re

from evals.formats.files.intake import leaves_its_folder
from evals.formats.findings import Finding, OverLimit, quoted
from evals.formats.limits import MAX_PATH_CHARS, MAX_PATTERNS_SIZE
from evals.formats.syntax.document import Document, Place
from evals.formats.syntax.fields import one_or_more
from judges import js_regex

# Even the shortest pattern costs this much to compile, in the units of its expanded size.
_LEAST_SIZE = 25
# Each pair of braces multiplies the number of paths that a glob stands for.
_MOST_ALTERNATIVES = 9


def check_written_assertions(document: Document, place: Place, subject: str) -> None:
    """Check what a tasks.yaml has at `place`, even in a task that has other faults."""
    for key in document.keys_at(place):
        written = one_or_more(document.at((*place, key)))
        for index, item in enumerate(written if isinstance(written, list) else ()):
            if key in (
                "regex_match",
                "regex_not_match",
                "ran",
                "did_not_run",
                "called",
                "did_not_call",
            ):
                pattern, glob = item, None
            elif key in ("file_exists", "file_absent"):
                pattern, glob = None, item
            elif key in ("file_contains", "file_not_contains") and isinstance(item, dict):
                pattern, glob = item.get("pattern"), item.get("path")
            else:
                continue
            if isinstance(pattern, str):
                check_pattern(document, (*place, key, index), subject, pattern)
            if isinstance(glob, str):
                check_glob(document, (*place, key, index), subject, glob)


def check_pattern(document: Document, place: Place, subject: str, pattern: str) -> None:
    what = f"in {subject}, the pattern {quoted(pattern)}"
    if "\b" in pattern:
        problem = f"{what} holds a backspace, which is what `\\b` means in double quotes"
        document.error(place, problem, "Use single quotes")
    if re.fullmatch(r"/.+/[gimsu]{0,5}", pattern):
        fix = "If they are delimiters, drop them, and write the flag i as a leading (?i)"
        document.warn(place, f"{what} matches its slashes literally", fix)
    if fault := pattern_fault(document, place, pattern):
        fix = "Correct it; a backslash before a symbol matches the symbol itself"
        document.error(place, f"{what} does not compile: {fault}", fix)


def pattern_fault(document: Document, place: Place, pattern: str) -> str | None:
    """Say why the pattern does not compile, and count it towards the suite's limit."""
    fault, size = None, 0
    try:
        js_regex.compiled(pattern)
        size = js_regex.expanded_size(pattern)
    except js_regex.PatternError as error:
        fault = str(error)
    document.findings.patterns_size += max(size, _LEAST_SIZE)
    if document.findings.patterns_size > MAX_PATTERNS_SIZE:
        problem = "the suite has too many patterns, or too many long repeats in them"
        fix = "Use fewer, and `min_length` for lengths"
        raise OverLimit(Finding(document.file, document.line(place), problem, fix))
    return fault


def check_glob(document: Document, place: Place, subject: str, glob: str) -> bool:
    """Report a glob that cannot be used, and say whether it can."""
    what = f"in {subject}, the path {quoted(glob)}"
    if leaves_its_folder(glob) or glob.startswith("~/"):
        document.error(place, f"{what} leaves the workspace", "Give a path relative to it")
    elif re.search(r"\\[\w*]", glob):
        document.error(place, f"{what} has a backslash", "Separate folders with `/`")
    elif len(glob) > MAX_PATH_CHARS or _has_too_many_alternatives(glob):
        document.error(place, f"{what} is too long, or has too many alternatives", "Shorten it")
    else:
        return True
    return False


def _has_too_many_alternatives(glob: str) -> bool:
    is_range = re.search(r"\{[^}]*\.\.", glob)
    return bool(is_range) or ("{" in glob and glob.count(",") > _MOST_ALTERNATIVES)
