"""Standard output carries only the report; everything else goes to standard error."""

import sys
from collections.abc import Iterable

from rich.console import Console

from evals.formats.findings import Finding
from judges.values import printable
from judges.verdicts import Verdict

GATE_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

errors = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)


class CommandError(Exception):
    """Ends the command with its message and exit code 2."""


def exit_code(verdict: str, gate_passed: bool) -> int:
    if verdict == Verdict.INCOMPLETE:
        return BAD_INPUT
    return 0 if gate_passed else GATE_FAILED


def say(message: str, style: str = "") -> None:
    errors.print(printable(message), style=style)


def warn(findings: Iterable[Finding]) -> None:
    for finding in dict.fromkeys(findings):
        say(f"warning: {finding}", "yellow")


def has_a_person() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
