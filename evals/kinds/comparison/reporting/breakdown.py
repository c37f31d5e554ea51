"""Breaks a comparison down by task, for its page."""

from evals.kinds.comparison.grades import Grade
from evals.kinds.comparison.reporting.outlook import outlook
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.plans.options import MOST_ROUNDS
from evals.plans.scores import TaskResult
from evals.reports.breakdown import (
    Breakdown,
    MoreRounds,
    TaskGrade,
    TaskLine,
    caption_of,
)
from evals.reports.usage import JUDGE, SIMULATOR
from judges.pairs import Side


def breakdown(summary: ComparisonSummary) -> Breakdown:
    scores, usage = summary.scores, summary.usage
    names = {
        Side.BASELINE: summary.baseline_name,
        Side.CANDIDATE: summary.candidate_name,
        JUDGE: "Judge",
        SIMULATOR: "Simulator",
    }
    return Breakdown(
        baseline_name=summary.baseline_name,
        candidate_name=summary.candidate_name,
        effect=scores.assessment.effect,
        scale=summary.plan.scale.limit,
        scored_pairs=scores.assessment.scored,
        tasks=[_line(summary, each) for each in scores.tasks_worst_first],
        usage=[(name, usage[party]) for party, name in names.items() if usage[party].calls],
        more_rounds=_more_rounds(summary),
    )


def _line(summary: ComparisonSummary, result: TaskResult) -> TaskLine:
    grade = summary.grades.get(result.index)
    return TaskLine(
        index=result.index,
        id=result.task.id,
        status=result.status,
        summary=result.summary,
        effect=result.effect,
        scores=result.pair_scores,
        reasoning=result.explanation,
        caption=caption_of(result.task),
        faults=result.misses,
        grade=_grade(grade) if grade else None,
        uncounted=result.uncounted,
        runner=summary.runner_names[result.task.id] if summary.mixes_runners else "",
    )


def _grade(grade: Grade) -> TaskGrade:
    total = grade.total
    return TaskGrade(grade.outcome, grade.passed, total.baseline, total.candidate, grade.remarks)


def _more_rounds(summary: ComparisonSummary) -> MoreRounds | None:
    """Offer as many rounds as would settle it, if a run may have that many."""
    found = outlook(summary) if summary.plan.takes_more_rounds else None
    if found and found.rounds and summary.rounds + found.rounds <= MOST_ROUNDS:
        return MoreRounds(found.rounds, found.rounds_cost)
    return None
