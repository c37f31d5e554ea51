"""Gathers another tool's checks, in the terms of a tasks.yaml."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

from evals.formats.findings import quoted
from evals.formats.suites.key_account import KeyAccount
from evals.formats.suites.pattern_checks import check_glob, check_pattern
from evals.formats.syntax.document import Document, Model, Place


def literal(text: str) -> str:
    """Give the pattern that finds exactly this text."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


@dataclass(frozen=True)
class Checks:
    """The checks of one task. Each method takes whether the thing is `wanted` or forbidden."""

    document: Document
    place: Place
    subject: str
    assertions: dict[str, Any] = field(default_factory=dict)
    # This maps each sentence to its weight.
    expectations: dict[str, float] = field(default_factory=dict)
    not_honoured: list[str] = field(default_factory=list)
    # These must all pass once the answer is final.
    test_commands: list[str] = field(default_factory=list)
    account: KeyAccount = field(default_factory=KeyAccount)
    _added: set[tuple[str, str]] = field(default_factory=set)

    def at(self, place: Place, document: Document | None = None) -> Self:
        """Give a view that adds to the same checks, and reports its faults at another place."""
        return replace(self, place=place, document=document or self.document)

    def under(self, *steps: str | int) -> Self:
        return self.at((*self.place, *steps))

    def each(self, key: str) -> list[Self]:
        """Give a view of each item of a list."""
        listed = self.under(key).written or []
        if not isinstance(listed, list):
            self.under(key).error(f"{quoted(key)} is not a list", "Start each item with `- `")
            return []
        return [self.under(key, index) for index in range(len(listed))]

    @property
    def written(self) -> Any:
        return self.document.at(self.place)

    def read(self, model: type[Model], label: str, *without_bearing: str) -> Model | None:
        """Read what is at its place, and claim the model's keys and those that have no bearing."""
        needs_a_key = any(each.is_required() for each in model.model_fields.values())
        is_empty = self.written is None and not needs_a_key
        found = model() if is_empty else self.document.read(model, self.place, label)
        self.account.claim_as_read(self.document, self.place, found)
        self.pass_over(*without_bearing)
        return found

    def pass_over(self, *keys: str) -> None:
        for key in keys:
            self.account.claim(self.document, (*self.place, key))

    def decline(self, what: str) -> None:
        """Name all that is at its place as one thing that is not honoured."""
        self.account.claim(self.document, self.place)
        self.cannot_honour(what)

    def error(self, problem: str, fix: str) -> None:
        self.document.error(self.place, f"in {self.subject}, {problem}", fix)

    def phrase(self, text: str, *, wanted: bool) -> None:
        self._add("must_contain" if wanted else "must_not_contain", text)

    def pattern(self, pattern: str, *, wanted: bool, glob: str | None = None) -> None:
        """Search the final message, or else the files that `glob` matches."""
        check_pattern(self.document, self.place, self.subject, pattern)
        if glob is None:
            self._add("regex_match" if wanted else "regex_not_match", pattern)
        else:
            check_glob(self.document, self.place, self.subject, glob)
            key = "file_contains" if wanted else "file_not_contains"
            self._add(key, {"path": glob, "pattern": pattern})

    def file(self, glob: str, *, wanted: bool) -> None:
        check_glob(self.document, self.place, self.subject, glob)
        self._add("file_exists" if wanted else "file_absent", glob)

    def command(self, pattern: str, *, wanted: bool) -> None:
        check_pattern(self.document, self.place, self.subject, pattern)
        self._add("ran" if wanted else "did_not_run", pattern)

    def call(self, pattern: str, *, wanted: bool) -> None:
        check_pattern(self.document, self.place, self.subject, pattern)
        self._add("called" if wanted else "did_not_call", pattern)

    def test(self, command: str) -> None:
        if command not in self.test_commands:
            self.test_commands.append(command)

    @property
    def test_command(self) -> str:
        """Each runs by itself, so that none changes another's folder or exit code."""
        commands = self.test_commands
        return commands[0] if len(commands) == 1 else " &&\n".join(f"({c}\n)" for c in commands)

    def at_least(self, characters: int) -> None:
        self.assertions["min_length"] = max(characters, self.assertions.get("min_length", 0))

    def at_most(self, most: int, key: str = "max_length") -> None:
        self.assertions[key] = min(most, self.assertions.get(key, most))

    def loads_skill(self, *, wanted: bool) -> None:
        self.assertions["loads_skill"] = wanted

    def expect(self, sentence: str, weight: float = 1) -> None:
        self.expectations[sentence.strip()] = weight

    def cannot_honour(self, what: str) -> None:
        if what not in self.not_honoured:
            self.not_honoured.append(what)

    def _add(self, key: str, value: object) -> None:
        if (mark := (key, repr(value))) not in self._added:
            self._added.add(mark)
            self.assertions.setdefault(key, []).append(value)
