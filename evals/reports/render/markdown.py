"""This module renders a report as Markdown, for a pull request or a job summary."""

from evals.reports.render.markdown_text import code, escaped, literal, longest_fence
from evals.reports.report import SEE_THE_EVIDENCE, Column, FailedCheck, Report, Table
from judges.values import printable

LONGEST_REASON = 400


def render(report: Report) -> str:
    return printable("\n\n".join(_blocks(report, "###"))) + "\n"


def _blocks(report: Report, heading: str) -> list[str]:
    blocks = [f"{heading} {escaped(report.headline)}", escaped(report.setup)]
    if report.gate:
        blocks.append(f"**{escaped(report.gate)}**")
    for spot in report.blind_spots:
        blocks.append(f"> **Blind spot.** {escaped(f'{spot.detail} {spot.fix}')}")
        if spot.yaml:
            blocks.append(_fenced(spot.yaml.rstrip(), "yaml"))
    if report.figures:
        blocks.append("\n".join(f"- {label}: {escaped(value)}" for label, value in report.figures))
    if report.diff:
        blocks.append(_fenced(report.diff, "diff"))
    for table in report.tables:
        if table.title:
            blocks.append(f"**{escaped(table.title)}**")
        blocks.append(_table(table))
        blocks += [escaped(remark) for remark in table.remarks]
    for check in report.failed_checks:
        blocks += _failed_check(check, report.subject)
    if report.show_command:
        blocks.append(f"{SEE_THE_EVIDENCE} {code(report.show_command)}")
    blocks += [f"> {escaped(note)}" for note in report.notes]
    blocks.append(escaped(report.cost))
    for part in report.parts:
        blocks += _blocks(part, f"{heading}#")
    return blocks


def _failed_check(check: FailedCheck, subject: str) -> list[str]:
    task, requirement = code(check.task_id), code(check.requirement)
    title = f"In task {task}, {escaped(subject)} failed this check: {requirement}"
    return [title, _fenced(check.output, "text")]


def _fenced(text: str, language: str) -> str:
    """The fence is longer than any in the text, so none of that can become markup."""
    fence = "`" * max(3, longest_fence(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _table(table: Table) -> str:
    lines = [
        [escaped(column.name) for column in table.columns],
        ["---:" if column.kind == "number" else "---" for column in table.columns],
        *(list(map(_cell, table.columns, row.cells)) for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(column: Column, text: str) -> str:
    if column.kind != "quoted":
        return escaped(text)
    return " ".join(literal(_shortened(line)) for line in text.split("\n"))


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_REASON else f"{text[:LONGEST_REASON]}…"
