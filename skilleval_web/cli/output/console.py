"""Standard output carries only the report; everything else goes to standard error."""

import sys
from collections.abc import Iterable

from rich.console import Console

from evals.formats.findings import Finding
from judges.values import printable

BAD_INPUT = 2
INTERRUPTED = 130

errors = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)


class CommandError(Exception):
    """This error ends the command with its message and exit code 2."""


def say(message: str, style: str = "") -> None:
    errors.print(printable(message), style=style)


def warn(message: str) -> None:
    say(f"warning: {message}", "yellow")


def warn_of_findings(findings: Iterable[Finding]) -> None:
    for finding in dict.fromkeys(findings):
        warn(str(finding))


def has_a_person() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
