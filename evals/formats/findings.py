"""A finding says where in a file something is wrong, what it is, and how to fix it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from evals.formats.limits import MAX_FINDINGS


@dataclass(frozen=True)
class Finding:
    file: str
    line: int | None
    problem: str
    fix: str

    def __post_init__(self) -> None:
        # Findings quote their input, and are stored and shown in terminals.
        for name in ("file", "problem", "fix"):
            object.__setattr__(self, name, _printable(getattr(self, name)))

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {_with_full_stop(self.problem)} {_with_full_stop(self.fix)}"


class InputError(Exception):
    """Input that cannot be used, with everything that was found wrong in it."""

    def __init__(self, *errors: Finding, warnings: Iterable[Finding] = ()) -> None:
        super().__init__(*errors)
        self.errors: tuple[Finding, ...] = errors
        self.warnings: tuple[Finding, ...] = tuple(warnings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


class OverLimit(InputError):
    """A document too deep or too large to read."""


Read = TypeVar("Read")


@dataclass
class Findings:
    """This collects findings, so that a person sees all of a file's faults at once."""

    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    is_unreviewed: bool = False
    # This adds up a suite's patterns, which may be spread over several files.
    patterns_size: int = 0
    # Each of these names a task that is not run, and has the faults for which it is not.
    left_out: dict[str, tuple[Finding, ...]] = field(default_factory=dict)

    def attempt(self, subject: str, read: Callable[[], Read | None]) -> Read | None:
        """Read one task of another tool's suite. If it has a fault, it alone is left out."""
        earlier, self.errors = self.errors, []
        try:
            found = read()
        except OverLimit:
            raise
        except InputError as error:
            found, self.errors = None, list(error.errors)
        own, self.errors = tuple(self.errors), earlier
        if own:
            self.leave_out(subject, own)
        return None if own else found

    def leave_out(self, subject: str, faults: Iterable[Finding]) -> None:
        name = f"{subject}, which cannot be read"
        self.left_out[name] = (*self.left_out.get(name, ()), *faults)

    def weigh_faults(self, *, has_tasks: bool) -> None:
        """The faults of the tasks that were left out are errors only if no other is left."""
        for fault in (each for faults in self.left_out.values() for each in faults):
            if has_tasks:
                self.warn(replace(fault, fix=f"{_with_full_stop(fault.fix)} The task is left out"))
            elif fault not in self.errors:
                self.error(fault)

    def error(self, finding: Finding) -> None:
        self.errors.append(finding)
        if len(self.errors) > MAX_FINDINGS:
            self.settle()

    def warn(self, finding: Finding) -> None:
        if len(self.warnings) <= MAX_FINDINGS and finding not in self.warnings:
            self.warnings.append(finding)

    def settle(self) -> tuple[Finding, ...]:
        """Raise the errors if there are any, and otherwise return the warnings."""
        warnings = _capped(self.warnings, "warnings")
        if self.errors:
            raise InputError(*_capped(self.errors, "errors"), warnings=warnings)
        return warnings


def input_error(file: str, problem: str, fix: str, line: int | None = None) -> InputError:
    return InputError(Finding(file, line, problem, fix))


def quoted(text: str) -> str:
    return f"`{text}`" if len(text) <= 80 else f"`{text[:79]}…`"


def _capped(findings: list[Finding], kind: str) -> tuple[Finding, ...]:
    shown = sorted(findings[:MAX_FINDINGS], key=lambda finding: (finding.file, finding.line or 0))
    if len(findings) > MAX_FINDINGS:
        problem = f"there are more than {MAX_FINDINGS} {kind}"
        shown.append(Finding(findings[-1].file, None, problem, "Mend these to see the rest"))
    return tuple(shown)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
