"""The report for a terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from evals.numbers import points
from evals.reports import sentences
from evals.reports.summary import Summary
from judges.values import printable
from judges.verdicts import Verdict

_VERDICT_STYLES = {Verdict.HELPS: "bold green", Verdict.HURTS: "bold red"}
_STANDING_STYLES = {"improved": "green", "hurt": "red", "unscored": "yellow"}


def plain(text: str, style: str = "") -> Text:
    """Text that neither Rich nor the terminal will take for a command."""
    return Text(printable(text), style=style)


def columns(count: int) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(count):
        table.add_column(overflow="fold")
    return table


def render(summary: Summary) -> RenderableType:
    parts: list[RenderableType] = [
        plain(sentences.headline(summary), _VERDICT_STYLES.get(summary.verdict, "bold")),
        plain(sentences.setup(summary), "dim"),
    ]
    if lines := sentences.figures(summary):
        figures = columns(2)
        for label, value in lines:
            figures.add_row(label, plain(value))
        parts += ["", figures]
    parts += ["", _tasks(summary), ""]
    parts += [plain(f"Note: {note}") for note in sentences.notes(summary)]
    parts.append(plain(sentences.cost(summary)))
    if result := sentences.gate_result(summary):
        parts.append(plain(result, "bold"))
    return Group(*parts)


def _tasks(summary: Summary) -> Table:
    table = columns(4)
    for result in summary.tasks_worst_first:
        style = _STANDING_STYLES.get(result.standing, "")
        details = [" ".join(result.reasoning.split())]
        details += [f"✗ {failure}" for failure in result.assertion_failures]
        if result.outcomes:
            details += [f"Round {p.round} unscored. {p.unscored_reason}" for p in result.unscored]
        table.add_row(
            plain(result.task.id),
            plain(points(result.diff), style),
            plain(result.standing, style),
            plain("\n".join(details)),
        )
    return table
