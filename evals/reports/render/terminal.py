"""This module renders a report for a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich import table
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from evals.reports.report import SEE_THE_EVIDENCE, FailedCheck, Report, Table
from judges.values import printable

_STYLES = {"": "", "good": "green", "bad": "red", "warn": "yellow"}


def plain(text: str, style: str = "") -> Text:
    """Make text that neither Rich nor the terminal will take for a command."""
    return Text(printable(text), style=style)


@dataclass(frozen=True)
class Quotation:
    """Each line of untrusted text is set off, so that no reader or CI runner takes it for ours."""

    text: str
    style: str = ""
    margin: str = "    │ "

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        width = max(options.max_width - len(self.margin), 1)
        for line in printable(self.text).rstrip().splitlines():
            for part in Text(line, self.style).wrap(console, width):
                yield Text.assemble((self.margin, "dim"), part)


def columns(count: int) -> table.Table:
    grid = table.Table.grid(padding=(0, 2))
    for _ in range(count):
        grid.add_column(overflow="fold")
    return grid


def render(report: Report) -> RenderableType:
    parts: list[RenderableType] = [
        plain(report.headline, f"bold {_STYLES[report.tone]}"),
        plain(report.setup, "dim"),
    ]
    for spot in report.blind_spots:
        parts += [
            "",
            plain(f"Blind spot: {spot.detail}", "yellow"),
            plain(f"Fix: {spot.whole_fix}"),
        ]
    if report.figures:
        figures = columns(2)
        for label, value in report.figures:
            figures.add_row(label, plain(value))
        parts += ["", figures]
    if report.diff:
        parts += ["", *map(_diff_line, report.diff.splitlines())]
    for each in report.tables:
        parts += ["", render_table(each)]
    for check in report.failed_checks:
        parts += ["", _failed_check(check, report.subject)]
    if report.show_command:
        parts += ["", plain(f"{SEE_THE_EVIDENCE} {report.show_command}")]
    for part in report.parts:
        parts += ["", Rule(style="dim"), render(part)]
    parts += ["", Rule(style="dim")] if report.parts else [""]
    parts += [plain(f"Note: {note}") for note in report.notes]
    parts.append(plain(report.cost))
    if report.gate:
        parts.append(plain(report.gate, "bold"))
    return Group(*parts)


def _diff_line(line: str) -> RenderableType:
    return Quotation(line, {"+": "green", "-": "red"}.get(line[:1], "dim"))


def _failed_check(check: FailedCheck, subject: str) -> RenderableType:
    title = f"In task {check.task_id}, {subject} failed this check: {check.requirement}"
    return Group(plain(title, "red"), Quotation(check.output))


def render_table(content: Table) -> RenderableType:
    grid = columns(len(content.columns))
    for column, shown in zip(content.columns, grid.columns, strict=True):
        shown.justify = "right" if column.kind == "number" else "left"
    grid.add_row(*(plain(column.name, "dim") for column in content.columns))
    for row in content.rows:
        styles = ("" if each.kind == "quoted" else _STYLES[row.tone] for each in content.columns)
        grid.add_row(*map(plain, row.cells, styles))
    title = [plain(content.title, "bold")] if content.title else []
    return Group(*title, grid, *map(plain, content.remarks))
