"""Parses YAML as a Document, event by event, so that limits apply while it is read."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from evals.formats.findings import Findings, InputError, input_error, quoted
from evals.formats.syntax.document import Document, Place, Unquoted, check_size
from evals.formats.syntax.hints import yaml_fix
from judges.values import storable

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_NULLS = ("", "~", "null", "Null", "NULL")
_JSON_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_PROSE_KEYS = ("description", "prompt", "context", "content", "knows", "about")
_QUOTE_IT = "Put the value in single quotes"


def parse_yaml(text: str, file: str, findings: Findings, *, frontmatter: bool = False) -> Document:
    """Parse YAML as a Document.

    In frontmatter `null` stays a string and a repeated key only warns, because hosts load such
    files.
    """
    document = Document(file, findings)
    try:
        _Builder(text, document, frontmatter).build()
    except yaml.MarkedYAMLError as error:
        # An open quote is noticed at the end of the file, but mended where it starts.
        unclosed = "end of stream" in str(error.problem) or "simple key" in str(error.context)
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        line = mark.line + 1 if mark else 1
        fix = yaml_fix(text, line)
        raise input_error(file, f"this is not valid YAML: {error.problem}", fix, line) from error
    except yaml.reader.ReaderError as error:
        line = text.partition(chr(error.character))[0].count("\n") + 1
        problem = f"YAML does not allow the control character U+{error.character:04X}"
        raise input_error(file, problem, "Remove it", line) from error
    return document


class _Anchored(NamedTuple):
    value: Any
    values: int
    chars: int
    height: int


class _Builder:
    def __init__(self, text: str, document: Document, frontmatter: bool) -> None:
        self.events: Iterator[Any] = yaml.parse(text, _LOADER)
        self.source_lines = re.split("[\n\x85\u2028\u2029]", text)
        self.document = document
        self.frontmatter = frontmatter
        self.anchors: dict[str, _Anchored] = {}
        self.values = self.chars = self.deepest = 0

    def build(self) -> None:
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            if not self.document.value:
                self.document.value = self._value(event, ())
            elif getattr(event, "value", None) != "":
                raise self._refusal(event, "a second YAML document starts here", "Remove the `---`")

    def _value(self, event: Any, place: Place) -> Any:
        self.document.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, place)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise self._refusal(event, f"YAML reads {quoted(event.tag)} as a tag", _QUOTE_IT)
        values_before = self.values
        chars_before = self.chars
        deepest_before = self.deepest
        self.deepest = 0
        self._count(event, len(place), 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._items())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(
                value=value,
                values=self.values - values_before,
                chars=self.chars - chars_before,
                height=self.deepest - len(place),
            )
        self.deepest = max(deepest_before, self.deepest)
        return value

    def _alias(self, event: Any, place: Place) -> Any:
        if event.anchor not in self.anchors:
            problem = f"YAML reads {quoted('*' + event.anchor)} as an alias, and nothing defines it"
            raise self._refusal(event, problem, _QUOTE_IT)
        value, values, chars, height = self.anchors[event.anchor]
        self._count(event, len(place) + height, values, chars)
        return value

    def _scalar(self, event: Any, place: Place) -> str | None:
        if not event.style and event.value:
            self._warn_if_cut(event, place)
        # In a list, `null` is a word to look for.
        is_keyed = bool(place) and isinstance(place[-1], str)
        if is_keyed and not event.style and event.value in _NULLS and not self.frontmatter:
            return None
        if not event.style and _JSON_LITERAL.fullmatch(event.value):
            return Unquoted(event.value)
        return storable(event.value)

    def _mapping(self, place: Place) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for event in self._items():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._refusal(event, "YAML reads this as a key that is not text", _QUOTE_IT)
            key = storable(event.value)
            self.chars += len(key)
            self.document.lines[(*place, key)] = event.start_mark.line + 1  # type: ignore[union-attr]
            value = self._value(next(self.events), (*place, key))
            parents = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(parent, dict) for parent in parents):
                for parent in reversed(parents):
                    inherited |= parent
                continue
            if key in own:
                report = self.document.warn if self.frontmatter else self.document.error
                report((*place, key), f"the key {quoted(key)} is repeated", "Keep one of them")
            own[key] = value
        return inherited | own

    def _items(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _warn_if_cut(self, event: Any, place: Place) -> None:
        """Warn where a `#` cuts a value short.

        With no space after it, or in the middle of prose, it is rarely meant as a comment.
        """
        comment = r"[ \t]+(#.*)" if place and place[-1] in _PROSE_KEYS else r"[ \t]+(#\S.*)"
        line = self.source_lines[event.end_mark.line]
        if cut := re.compile(comment).match(line, event.end_mark.column):
            problem = f"the text is cut before {quoted(cut[1])}, which YAML reads as a comment"
            self.document.warn(place, problem, _QUOTE_IT)

    def _count(self, event: Any, depth: int, values: int, chars: int) -> None:
        self.values += values
        self.chars += chars
        self.deepest = max(self.deepest, depth)
        line = event.start_mark.line + 1
        check_size(self.document.file, line, depth=depth, values=self.values, chars=self.chars)

    def _refusal(self, event: Any, problem: str, fix: str) -> InputError:
        return input_error(self.document.file, problem, fix, event.start_mark.line + 1)
