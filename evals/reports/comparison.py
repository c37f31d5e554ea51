"""The report of a comparison."""

from functools import partial

from evals.numbers import points
from evals.reports import as_json, wording
from evals.reports.gate import gate
from evals.reports.grades import Grade
from evals.reports.sheet import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    Case,
    Column,
    Row,
    Sheet,
    Table,
    Tone,
)
from evals.reports.summary import Summary
from evals.reports.tasks import TaskResult
from judges.verdicts import Verdict

TONES: dict[str, Tone] = {
    Verdict.HELPS: "good",
    Verdict.HURTS: "bad",
    Verdict.INCOMPLETE: "warn",
    "improved": "good",
    "hurt": "bad",
    "unscored": "warn",
}
_TASK_COLUMNS = (
    Column("Task", "quoted"),
    Column("Diff", "number"),
    Column("Result"),
    Column("Why", "quoted"),
)
_GRADE_COLUMNS = (
    Column("Dimension", "quoted"),
    *(Column(name, "number") for name in ("Max", "Baseline", "Context", "Delta")),
)


def sheet(summary: Summary) -> Sheet:
    tasks = summary.tasks_worst_first
    rows = [_task_row(summary, result) for result in tasks]
    grades = [grade_table(grade) for task in tasks if (grade := summary.grades.get(task.index))]
    passed = PASSED if gate(summary).passed else GATE_FAILED
    return Sheet(
        subject=summary.candidate_name,
        headline=wording.headline(summary),
        tone=TONES.get(summary.verdict, ""),
        setup=wording.setup(summary),
        figures=wording.figures(summary),
        tables=[Table("", _TASK_COLUMNS, rows), *grades] if rows else [],
        notes=wording.notes(summary),
        cost=wording.cost(summary),
        gate=wording.gate_result(gate(summary)),
        cases=[_case(summary, result) for result in summary.tasks],
        exit_code=NO_VERDICT if summary.verdict is Verdict.INCOMPLETE else passed,
        data=partial(as_json.report, summary),
    )


def grade_table(grade: Grade) -> Table:
    lines = [*grade.dimensions, grade.total]
    rows = [
        Row(
            [
                line.label,
                *(f"{n:.4g}" for n in (line.most, line.baseline, line.context)),
                line.change,
            ]
        )
        for line in lines
    ]
    return Table(f"{grade.task.id}: {grade.outcome}", _GRADE_COLUMNS, rows, grade.remarks)


def _task_row(summary: Summary, result: TaskResult) -> Row:
    details = [result.reasoning, *result.misses]
    if result.outcomes:
        details += [f"Round {p.round} unscored. {p.unscored_reason}" for p in result.unscored]
    why = "\n".join(" ".join(line.split()) for line in details)
    cells = [result.task.id, points(result.diff), result.standing, why]
    return Row(cells, TONES.get(result.standing, ""), summary.run.id, result.index)


def _case(summary: Summary, result: TaskResult) -> Case:
    message = f"{result.standing}: {points(result.diff)}"
    details = "\n".join([result.reasoning, *result.assertion_failures])
    if result.diff is None:
        return Case(result.task.id, "error" if result.unscored else "skipped", message, details)
    has_failed = result.standing == "hurt"
    if (grade := summary.grades.get(result.index)) and grade.is_binding:
        message, has_failed = grade.outcome, not grade.passed
    return Case(result.task.id, "failure" if has_failed else "passed", message, details)
