"""When a run is done, keep in brief what later pages and reports need of it."""

from collections import defaultdict
from statistics import fmean

from evals.engine.storing import store_suite
from evals.models import Run, Tally
from evals.models.standings import Figures, TaskTally
from evals.plans.plan import Kind, Side
from evals.portfolio.standing import refresh_standing
from evals.reports.drafts import draft_of
from evals.reports.earlier import task_fingerprint
from evals.reports.sheets import sheet_from
from evals.reports.summary import Summary
from evals.reports.tasks import TaskResult
from judges.calibration import sign
from judges.verdicts import Verdict

# Losing fewer rounds than this in a row happens to good tasks too.
ROUNDS_TO_BLAME_A_TASK = 3


def record(run: Run, **_: object) -> None:
    """In the transaction that ends or reopens the run."""
    Tally.objects.filter(run=run).delete()
    if run.status == Run.Status.DONE:
        summary = Summary.of(run)
        sheet = sheet_from(summary)
        run.headline, run.exit_code = sheet.headline, sheet.exit_code
        if run.candidate and (brief := run.plan.brief) and (draft := draft_of(run)):
            run.suite = store_suite(run.candidate.skill, draft.suite(brief.name))
        run.save(update_fields=["headline", "exit_code", "suite"])
        if run.kind == Kind.COMPARISON and run.rounds and run.verdict != Verdict.INCOMPLETE:
            Tally.objects.create(run=run, data=_figures(summary).model_dump(mode="json"))
    if run.candidate and run.sets_standing:
        refresh_standing(run.candidate.skill)


def _figures(summary: Summary) -> Figures:
    signs = [sign(outcome.score) for outcome in summary.outcomes]
    shares = defaultdict(list)
    for grade in summary.grades.values():
        for line in grade.dimensions:
            if line.label == line.name:
                shares[line.name].append(100 * line.context / line.most)
    baseline, candidate = (summary.usage[side] for side in Side)
    answers = len(summary.pairs) - len(summary.unscored)
    added_tokens = added_cost = None
    # With an answer missing, the arms' totals are not of the same tasks.
    if not summary.unscored and baseline.calls and candidate.calls:
        if not summary.plan.agents and baseline.input_tokens:
            added_tokens = round((candidate.input_tokens - baseline.input_tokens) / answers)
        if candidate.cost_with_reuse is not None and baseline.cost_with_reuse is not None:
            added_cost = float(candidate.cost_with_reuse - baseline.cost_with_reuse) / answers
    return Figures(
        scale=summary.plan.scale.limit,
        margin=summary.plan.scale.margin,
        tasks={result.task.id: _task(summary, result) for result in summary.tasks},
        won=signs.count(1),
        lost=signs.count(-1),
        tied=signs.count(0),
        dimensions={name: fmean(values) for name, values in shares.items()},
        added_tokens=added_tokens,
        added_cost=added_cost,
    )


def _task(summary: Summary, result: TaskResult) -> TaskTally:
    scores = [outcome.score for outcome in result.outcomes]
    grade = summary.grades.get(result.index)
    return TaskTally(
        index=result.index,
        mark=task_fingerprint(result.task),
        diff=result.diff,
        scored=len(scores),
        lost_every_round=len(scores) >= ROUNDS_TO_BLAME_A_TASK and max(scores) < 0,
        total=grade.total.context if grade else None,
    )
