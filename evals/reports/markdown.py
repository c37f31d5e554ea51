"""The report for a pull request or a job summary."""

import re

from evals.numbers import points
from evals.reports import sentences
from evals.reports.summary import Summary
from judges.values import printable

LONGEST_REASON = 400


def literal(text: str) -> str:
    """A code span: in there no host makes a link, a mention, an image or HTML of the text."""
    line = " ".join(text.split()).replace("|", "\\|")
    if not line:
        return ""
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def escaped(text: str) -> str:
    """For our own sentences, which may hold a name that a user chose."""
    return re.sub(r"([\\`*_\[\]<>|#&~@$!])", r"\\\1", " ".join(text.split()))


def render(summary: Summary) -> str:
    blocks = [f"### {escaped(sentences.headline(summary))}", escaped(sentences.setup(summary))]
    if result := sentences.gate_result(summary):
        blocks.append(f"**{escaped(result)}**")
    if figures := sentences.figures(summary):
        blocks.append("\n".join(f"- {label}: {value}" for label, value in figures))
    blocks.append(_tasks(summary))
    blocks += [f"> {escaped(note)}" for note in sentences.notes(summary)]
    blocks.append(escaped(sentences.cost(summary)))
    return printable("\n\n".join(blocks)) + "\n"


def _tasks(summary: Summary) -> str:
    rows = ["| Task | Diff | Result | Why |", "|---|---:|---|---|"]
    for result in summary.tasks_worst_first:
        reasons = [result.reasoning, *(f"✗ {text}" for text in result.assertion_failures)]
        why = " ".join(literal(_shortened(reason)) for reason in reasons)
        cells = (literal(result.task.id), points(result.diff), result.standing, why)
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_REASON else f"{text[:LONGEST_REASON]}…"
