"""The forms that a report comes in, as text."""

from collections.abc import Callable
from io import StringIO

from rich.console import Console

from evals.reports.render import junit, markdown, terminal
from evals.reports.report import Report

PLAIN_TEXT_WIDTH = 120


def _text(report: Report) -> str:
    page = StringIO()
    Console(file=page, width=PLAIN_TEXT_WIDTH, color_system=None).print(terminal.render(report))
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


RENDERERS: dict[str, Callable[[Report], str]] = {
    "text": _text,
    "json": lambda report: report.json(),
    "junit": junit.render,
    "markdown": markdown.render,
}
