"""The report of a comparison."""

from evals.kinds.comparison import wording
from evals.kinds.comparison.breakdown import breakdown
from evals.kinds.comparison.grades import Grade
from evals.kinds.comparison.json_report import json_report
from evals.kinds.comparison.summary import ComparisonSummary
from evals.numbers import points
from evals.plans.scores import TaskResult
from evals.reports.report import TONES, Case, Column, Report, Row, Table, as_json
from evals.reports.wording import cost_sentence

_TASK_COLUMNS = (
    Column("Task", "quoted"),
    Column("Effect", "number"),
    Column("Result"),
    Column("Why", "quoted"),
)
_GRADE_COLUMNS = (
    Column("Dimension", "quoted"),
    *(Column(name, "number") for name in ("Max", "Baseline", "Context", "Delta")),
)


def comparison_report(summary: ComparisonSummary) -> Report:
    tasks = summary.scores.tasks_worst_first
    rows = [_task_row(summary, result) for result in tasks]
    grades = [grade_table(grade) for task in tasks if (grade := summary.grades.get(task.index))]
    return Report(
        subject=summary.candidate_name,
        headline=wording.headline(summary),
        tone=TONES.get("broken" if summary.scores.broken_tasks else summary.verdict, ""),
        setup=wording.setup(summary),
        figures=wording.figures(summary),
        tables=[Table("", _TASK_COLUMNS, rows), *grades] if rows else [],
        notes=wording.notes(summary),
        cost=cost_sentence(summary),
        gate=wording.gate_line(summary),
        cases=[*(_case(summary, result) for result in summary.scores.tasks), *_unseen(summary)],
        exit_code=summary.exit_code,
        breakdown=breakdown(summary),
        json=lambda: as_json(json_report(summary)),
    )


def grade_table(grade: Grade) -> Table:
    rows = []
    for line in [*grade.dimensions, grade.total]:
        figures = [f"{figure:.4g}" for figure in (line.max_score, line.baseline, line.candidate)]
        rows.append(Row([line.label, *figures, line.change]))
    return Table(f"{grade.task.id}: {grade.outcome}", _GRADE_COLUMNS, rows, grade.remarks)


def _task_row(summary: ComparisonSummary, result: TaskResult) -> Row:
    details = [result.reasoning, *result.faults]
    if result.outcomes:
        details += [f"Round {p.round} unscored. {p.unscored_reason}" for p in result.unscored]
    why = "\n".join(" ".join(line.split()) for line in details)
    cells = [result.task.id, points(result.effect), result.status, why]
    return Row(cells, TONES.get(result.status, ""), summary.run.id, result.index)


def _unseen(summary: ComparisonSummary) -> list[Case]:
    """A test view would otherwise be all green for a job that has failed."""
    spots = summary.blind_spots if summary.plan.options.fails_on_blind_spots else ()
    return [Case(f"Blind spot: {spot.kind}", "failure", spot.detail, spot.fix) for spot in spots]


def _case(summary: ComparisonSummary, result: TaskResult) -> Case:
    message = f"{result.status}: {points(result.effect)}"
    details = "\n".join([result.reasoning, *result.assertion_failures])
    if result.diff is None:
        return Case(result.task.id, "error" if result.unscored else "skipped", message, details)
    has_failed = result.status_by_diff == "hurt"
    if has_failed and result.status not in ("hurt", "broken"):
        message += ", but it misses an assertion"
    if (grade := summary.grades.get(result.index)) and grade.is_binding:
        message = grade.outcome
        has_failed = not grade.passed
    return Case(
        result.task.id, "failure" if has_failed or result.is_broken else "passed", message, details
    )
