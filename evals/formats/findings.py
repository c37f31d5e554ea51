"""A finding says where in a file something is wrong, what it is, and how to fix it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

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


@dataclass
class Findings:
    """This collects findings, so that a person sees all of a file's faults at once."""

    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    is_unreviewed: bool = False
    # This adds up a suite's patterns, which may be spread over several files.
    patterns_size: int = 0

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
