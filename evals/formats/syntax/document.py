"""A document is a parsed YAML or JSON file that remembers its lines, for error messages."""

import difflib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evals.formats import limits
from evals.formats.findings import Finding, Findings, OverLimit, quoted

Place = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

UNREVIEWED = "unreviewed"
NOT_REVIEWED = "this is a draft that nobody has reviewed"

# These are keyed by pydantic's error type. No message repeats the value, which may be a secret.
_COMPLAINTS = {
    "missing": ("is missing", "Add it"),
    "string_type": ("is not text", "Write it as text, in quotes"),
    "string_pattern_mismatch": ("is empty", "Fill it in, or remove it"),
    "string_too_short": ("is empty", "Fill it in, or remove it"),
    "too_short": ("is empty", "Fill it in, or remove it"),
    "list_type": ("is not a list", "Write it as a list, such as [one, two]"),
    "dict_type": ("is not a set of keys and values", "Write it as `key: value` pairs"),
    "model_type": ("is not a set of keys and values", "Write it as `key: value` pairs"),
    "bool_parsing": ("is neither true nor false", "Write `true` or `false`"),
    "int_parsing": ("is not a whole number", "Write digits only, such as 1200"),
    "float_parsing": ("is not a number", "Write it with a decimal point and no unit, such as 0.5"),
}


class Unquoted(str):
    """A number, `true`, `false` or `null` that was written without quotes."""


def as_json(value: Any) -> str:
    """Write part of a document as JSON, in which an unquoted number is a number again."""
    match value:
        case Unquoted():
            return str(value)
        case dict():
            members = (f"{as_json(key)}: {as_json(each)}" for key, each in value.items())
            return f"{{{', '.join(members)}}}"
        case list():
            return f"[{', '.join(map(as_json, value))}]"
    return json.dumps(value, ensure_ascii=False)


def check_size(file: str, line: int, *, depth: int, values: int, chars: int = 0) -> None:
    if depth > limits.MAX_DEPTH:
        problem = f"values are nested more than {limits.MAX_DEPTH} deep"
        raise OverLimit(Finding(file, line, problem, "Flatten them"))
    if values > limits.MAX_VALUES or chars > limits.MAX_DOCUMENT_BYTES:
        problem = (
            f"the file comes to more than {limits.MAX_VALUES:,} values or"
            f" {limits.MAX_DOCUMENT_BYTES // limits.MB} MB, counting each use of an alias"
        )
        raise OverLimit(Finding(file, line, problem, "Shorten or split it"))


@lru_cache(maxsize=limits.MAX_UNKNOWN_KEYS)
def closest(key: str, known: tuple[str, ...]) -> str | None:
    """Give the known key that `key` is another spelling of, or a typo for."""
    by_letters = {_letters(name): name for name in known}
    matches = difflib.get_close_matches(_letters(key), by_letters, n=1, cutoff=0.8)
    return by_letters[matches[0]] if matches else None


def keys_of(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(about.alias or name for name, about in model.model_fields.items())


@dataclass
class Document:
    file: str
    findings: Findings
    # This holds dicts, lists, strings and None. Numbers stay as written, so that 1.10 is not 1.1.
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    _ignored_keys: set[str] = field(default_factory=set)

    def at(self, place: Place) -> Any:
        value = self.value
        for step in place:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                return None
        return value

    def keys_at(self, place: Place) -> list[str]:
        value = self.at(place)
        return list(value) if isinstance(value, dict) else []

    def line(self, place: Place) -> int | None:
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines.get(place)

    def error(self, place: Place, problem: str, fix: str) -> None:
        self.findings.error(Finding(self.file, self.line(place), problem, fix))

    def warn(self, place: Place, problem: str, fix: str) -> None:
        self.findings.warn(Finding(self.file, self.line(place), problem, fix))

    def check_for_draft_mark(self) -> None:
        if str(self.at((UNREVIEWED,))).lower() == "true":
            self.findings.is_unreviewed = True
            self.warn((UNREVIEWED,), NOT_REVIEWED, "Read it, edit it, then remove `unreviewed`")

    def check_keys(
        self,
        place: Place,
        known: Collection[str],
        subject: str,
        *,
        vital: Collection[str] = (),
        misplaced: Mapping[str, str] | None = None,
    ) -> None:
        """Warn once about each unknown key, or refuse it where ignoring it could lose a check.

        That is a slip for a `vital` key, or one of the `misplaced` keys, which map to their fix.
        """
        misplaced = misplaced or {}
        for key in self.keys_at(place):
            if key in known or key == "$schema":
                continue
            if len(self._ignored_keys) >= limits.MAX_UNKNOWN_KEYS:
                problem = f"there are more than {limits.MAX_UNKNOWN_KEYS:,} unknown keys"
                raise OverLimit(Finding(self.file, self.line(place), problem, "Remove them"))
            # A key as short as `ran` is one letter away from many a harmless word.
            meant = closest(key[:80], (*known, *(m for m in misplaced if len(m) > 3 or m == key)))
            problem = f"{subject} has the unknown key {quoted(key)}"
            fix = f"Did you mean `{meant}`?" if meant else f"The keys are {', '.join(known)}"
            if meant and meant in misplaced:
                problem = f"{subject} has {quoted(key)} where it would have no effect"
                self.error((*place, key), problem, misplaced[meant])
            elif meant in vital:
                self.error((*place, key), problem, fix)
            elif key not in self._ignored_keys:
                self._ignored_keys.add(key)
                self.warn((*place, key), f"{problem}, which is ignored", fix)

    def refuse_other_keys(self, place: Place, known: tuple[str, ...], subject: str) -> None:
        """This is for a part in which any key was meant to change it, so none can be ignored."""
        if isinstance(items := self.at(place), list):
            for index in range(len(items)):
                self.refuse_other_keys((*place, index), known, subject)
        for key in self.keys_at(place):
            if key not in known:
                problem = f"{subject} has the unknown key {quoted(key)}"
                self.error((*place, key), problem, f"The keys are {', '.join(known)}")

    def read(self, model: type[Model], place: Place, subject: str) -> Model | None:
        """Give the value at `place` as a model, or record its faults and give None."""
        try:
            return model.model_validate(self.at(place))
        except ValidationError as invalid:
            faults = invalid.errors(include_url=False, include_input=False)
        for fault in faults:
            complaint, fix = _complaint(fault)
            steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
            path = "".join(steps).lstrip(".")
            if not path:
                what = subject
            elif place:
                what = f"in {subject}, {quoted(path)}"
            else:
                what = quoted(path)
            self.error((*place, *fault["loc"]), f"{what} {complaint}", fix)
        return None


def _complaint(fault: ErrorDetails) -> tuple[str, str]:
    advice = fault["msg"].removeprefix("Value error, ")
    advice = re.sub(r"^(Input|String) should", "It should", advice)
    return _COMPLAINTS.get(fault["type"], ("is not valid", advice))


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()
