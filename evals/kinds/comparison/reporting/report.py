"""The report of a comparison."""

from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from evals.kinds.comparison.grades import Grade
from evals.kinds.comparison.reporting import failures, wording
from evals.kinds.comparison.reporting.breakdown import breakdown
from evals.kinds.comparison.reporting.json_report import json_report
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.numbers import counted, points
from evals.plans.results import GATE_FAILED
from evals.plans.scores import TaskResult
from evals.reports.report import SEE_THE_EVIDENCE, TONES, Case, Column, Report, Row, Table, as_json
from evals.reports.wording import cost_sentence
from judges.verdicts import Verdict

MOST_FAILED_CHECKS = 10

_RESULT_COLUMNS = (Column("Effect", "number"), Column("Result"), Column("Why", "quoted"))


def comparison_report(summary: ComparisonSummary) -> Report:
    tasks = summary.scores.tasks_worst_first
    rows = [_task_row(summary, result) for result in tasks]
    names = f"With {summary.baseline_name}", f"With {summary.candidate_name}"
    grades = [
        grade_table(grade, *names) for task in tasks if (grade := summary.grades.get(task.index))
    ]
    runner = [Column("Runner")] if summary.mixes_runners else []
    columns = [Column("Task", "quoted"), *runner, *_RESULT_COLUMNS]
    wrong = [task for task in tasks if failures.went_wrong(summary, task)]
    failed_checks = [check for task in wrong for check in failures.failed_checks_with_output(task)]
    worth_a_look = wrong or [task for task in tasks if task.tally.lost > task.tally.won]
    figures = wording.figures(summary)
    return Report(
        subject=summary.candidate_name,
        headline=wording.headline(summary),
        tone=TONES.get("broken" if summary.scores.broken_tasks else summary.verdict, ""),
        setup=wording.setup(summary),
        figures=[*figures, _runners(summary)] if figures and summary.runner_names else figures,
        tables=[Table("", columns, rows), *grades] if rows else [],
        failed_checks=failed_checks[:MOST_FAILED_CHECKS],
        show_command=failures.show_command(summary, worth_a_look[0]) if worth_a_look else "",
        notes=[*_left_out(len(failed_checks) - MOST_FAILED_CHECKS), *wording.notes(summary)],
        cost=cost_sentence(summary),
        gate=wording.gate_line(summary),
        cases=_cases(summary),
        exit_code=summary.exit_code,
        breakdown=breakdown(summary),
        json=lambda: as_json(json_report(summary)),
    )


def grade_table(grade: Grade, baseline: str, candidate: str) -> Table:
    numbers = (Column(name, "number") for name in ("Max", baseline, candidate, "Change"))
    rows = []
    for line in [*grade.dimensions, grade.total]:
        figures = [f"{figure:.4g}" for figure in (line.max_score, line.baseline, line.candidate)]
        rows.append(Row([line.label, *figures, line.change]))
    return Table(
        f"{grade.task.id}: {grade.outcome}",
        [Column("Dimension", "quoted"), *numbers],
        rows,
        grade.remarks,
    )


def _reasons(result: TaskResult) -> Iterator[str]:
    yield from (result.explanation, *result.tests_gained, *result.misses, *result.uncounted)
    if result.outcomes:
        yield from (f"Round {p.round} unscored. {p.unscored_reason}" for p in result.unscored)


def _task_row(summary: ComparisonSummary, result: TaskResult) -> Row:
    why = "\n".join(" ".join(line.split()) for line in _reasons(result))
    runner = [summary.runner_names[result.task.id]] if summary.mixes_runners else []
    cells = [result.task.id, *runner, points(result.effect), result.summary, why]
    return Row(cells, TONES.get(result.status, ""), summary.run.id, result.index)


def _runners(summary: ComparisonSummary) -> tuple[str, str]:
    tasks = Counter(summary.runner_names.values())
    shares = (f"{name} for {counted(count, 'task')}" for name, count in tasks.items())
    return "Runner", ", ".join(shares if summary.mixes_runners else tasks)


def _left_out(count: int) -> list[str]:
    if count <= 0:
        return []
    return [f"The output of {counted(count, 'more failed check')} is shown only with each task."]


def _cases(summary: ComparisonSummary) -> list[Case]:
    """A test view must not be all green for a job that has failed, or a skill that hurts."""
    cases = [_case(summary, result) for result in summary.scores.tasks]
    if summary.plan.options.fails_on_blind_spots:
        spots = summary.blind_spots
        cases += (
            Case(f"Blind spot: {each.kind}", "failure", each.detail, each.whole_fix)
            for each in spots
        )
    has_failed = summary.exit_code == GATE_FAILED or summary.verdict is Verdict.HURTS
    if has_failed and not any(case.result == "failure" for case in cases):
        told = wording.headline(summary), wording.gate_line(summary)
        cases.append(Case("The whole suite", "failure", *told))
    return cases


def _case(summary: ComparisonSummary, result: TaskResult) -> Case:
    message = (
        f"{result.summary}, effect {points(result.effect)}" if result.outcomes else result.status
    )
    details = "\n".join(_case_details(summary, result))
    if result.diff is None:
        return Case(result.task.id, "error" if result.unscored else "skipped", message, details)
    if (grade := summary.grades.get(result.index)) and grade.is_binding:
        message = grade.outcome
    elif result.misses:
        message += "; it fails a check"
    has_failed = failures.fails_as_a_test(summary, result)
    return Case(result.task.id, "failure" if has_failed else "passed", message, details)


def _case_details(summary: ComparisonSummary, result: TaskResult) -> Iterator[str]:
    yield from _reasons(result)
    for check in failures.failed_checks_with_output(result):
        yield f"\nOutput of “{check.requirement}”:\n{indent(check.output, '    ')}"
    if failures.went_wrong(summary, result):
        yield f"\n{SEE_THE_EVIDENCE} {failures.show_command(summary, result)}"
