"""An item of a case's `assertions` is a sentence for the judge, or a typed check for a program."""

import re
from collections.abc import Collection
from typing import Any

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal

# These map each type to whether what it looks for is wanted.
_ON_PHRASES = {
    "contains": True,
    "contains_phrase": True,
    "output_contains": True,
    "not_contains": False,
    "not_contains_phrase": False,
    "output_not_contains": False,
}
_ON_PATTERNS = {
    "content": True,
    "regex": True,
    "matches": True,
    "contains_pattern": True,
    "must_not": False,
    "not_regex": False,
    "not_matches": False,
    "not_contains_pattern": False,
}
# The suites that use these two run them with `grep -iE`.
_AS_GREP = ("content", "must_not")
_ON_PATHS = {"file_exists": True, "file_not_exists": False, "file_absent": False}
_ON_FOLDERS = {"dir_exists": True, "dir_not_exists": False}
_ON_CONTENTS = {"file_contains": True, "file_not_contains": False}
_ON_A_GLOB, _ON_A_COMMAND = "file_matches_glob", "command_succeeds"
_TYPES = _ON_PHRASES | _ON_PATTERNS | _ON_PATHS | _ON_FOLDERS | _ON_CONTENTS

_SENTENCE_KEYS = ("text", "description", "check")
_OPERANDS = ("pattern", "value", "phrase", "path", "file", "glob", "content_pattern", "command")
_LABELS = ("type", "id", "name", "weight", "category", "severity", "critical", "required")
# Under a `type`, a `text` of this many words describes the check and is not the phrase to find.
_SENTENCE_WORDS = 4


def add_check(checks: Checks, item: Any, skill_files: Collection[str]) -> None:
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, dict):
        checks.error("a check is neither a sentence nor an object", "Write it as a sentence")
        return
    item = {key: value for key, value in item.items() if value is not None}
    kind = _type_of(item)
    sentence = _words(item, *(key for key in _SENTENCE_KEYS if item.get(key) != kind))
    if kind is None or _only_describes(item, kind, sentence):
        if sentence:
            checks.expect(sentence)
        else:
            checks.error("a check has no words", "Put the sentence to check in `text`")
    elif kind not in (*_TYPES, _ON_A_GLOB, _ON_A_COMMAND):
        checks.cannot_honour(f"a check of the type {quoted(kind)}")
    elif others := [key for key in item if key not in (*_SENTENCE_KEYS, *_OPERANDS, *_LABELS)]:
        checks.cannot_honour(f"a `{kind}` check with {quoted(others[0])}")
    elif kind == _ON_A_GLOB:
        _add_glob(checks, item)
    elif kind == _ON_A_COMMAND:
        _add_command(checks, _words(item, "command"), skill_files)
    else:
        _add_typed(checks, item, kind)


def _type_of(item: dict[str, Any]) -> str | None:
    check = _words(item, "check") or ""
    is_lone_word = item.keys() == {"check"} and "_" not in check
    if re.fullmatch(r"[a-z][a-z0-9_-]*", check) and not is_lone_word:
        return check
    return _words(item, "type")


def _only_describes(item: dict[str, Any], kind: str, sentence: str | None) -> bool:
    """Many suites use `type` as a mere label on a sentence, with nothing for a program to find."""
    if sentence is None or not item.keys().isdisjoint(_OPERANDS):
        return False
    if "text" not in item:
        return True
    if kind == item.get("check"):
        return False
    return kind not in _ON_PHRASES or len(sentence.split()) >= _SENTENCE_WORDS


def _add_typed(checks: Checks, item: dict[str, Any], kind: str) -> None:
    wanted = _TYPES[kind]
    path = _words(item, "path", "file")
    phrase = _words(item, "value", "phrase", "text")
    pattern = _words(item, "pattern", *(("value",) if kind in _ON_PATTERNS else ()))
    if kind in _ON_FOLDERS and path:
        checks.file(f"{path.rstrip('/')}/**", wanted=wanted)
    elif kind in _ON_PATHS and (path := path or _words(item, "value", "pattern")):
        checks.file(path, wanted=wanted)
    elif kind in _ON_PATHS or (kind in _ON_CONTENTS | _ON_FOLDERS and not path):
        checks.error(f"a `{kind}` check names no file", "Put the file in `path`")
    elif pattern and kind in _AS_GREP:
        checks.pattern(f"(?im){pattern.removeprefix('(?i)')}", wanted=wanted, glob=path)
    elif pattern:
        checks.pattern(pattern, wanted=wanted, glob=path)
    elif phrase is None or kind in _ON_PATTERNS:
        key = "pattern" if kind in _ON_PATTERNS else "value"
        checks.error(f"a `{kind}` check has nothing to look for", f"Put one text in `{key}`")
    elif path:
        checks.pattern(f"(?i){literal(phrase)}", wanted=wanted, glob=path)
    else:
        checks.phrase(phrase, wanted=wanted)


def _add_glob(checks: Checks, item: dict[str, Any]) -> None:
    if not (glob := _words(item, "glob", "path")):
        checks.error(f"a `{_ON_A_GLOB}` check names no file", "Put the files in `glob`")
    elif pattern := _words(item, "content_pattern", "pattern"):
        checks.pattern(pattern, wanted=True, glob=glob)
    else:
        checks.file(glob, wanted=True)


def _add_command(checks: Checks, command: str | None, skill_files: Collection[str]) -> None:
    if command is None:
        checks.error(f"a `{_ON_A_COMMAND}` check has no command", "Put it in `command`")
    elif own := set(re.findall(r"[\w./-]+", command)).intersection(skill_files):
        checks.cannot_honour(
            f"a command on {quoted(min(own))}, which is the skill's and no answer's"
        )
    else:
        checks.test(command)


def _words(item: dict[str, Any], *keys: str) -> str | None:
    """Give the text under the first of these keys that the item has."""
    value = next((item[key] for key in keys if item.get(key)), None)
    return value if isinstance(value, str) and value.strip() else None
