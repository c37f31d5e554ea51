"""The forms that a report comes in, as text."""

from collections.abc import Callable
from io import StringIO

from rich.console import Console

from evals.reports import as_json, junit, markdown, terminal
from evals.reports.summary import Summary

PLAIN_TEXT_WIDTH = 120


def _text(summary: Summary) -> str:
    page = StringIO()
    Console(file=page, width=PLAIN_TEXT_WIDTH, color_system=None).print(terminal.render(summary))
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


RENDERERS: dict[str, Callable[[Summary], str]] = {
    "text": _text,
    "json": as_json.render,
    "junit": junit.render,
    "markdown": markdown.render,
}
