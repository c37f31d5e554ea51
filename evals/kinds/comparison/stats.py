"""A finished comparison in brief, so that a history need not read its pairs.

It is a cache of the run's own records: one that is missing, outdated or unreadable is made anew.
"""

import logging
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from statistics import fmean

from evals import documents
from evals.documents import UnreadableDocumentError
from evals.formats.files.text import digest_of
from evals.kinds.comparison.grades import Grade, grades_of
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.reporting.activation import Activation
from evals.kinds.comparison.reporting.usage_change import UsageChange, usage_change
from evals.kinds.comparison.setup import Setup, task_definition
from evals.models import Run, RunStats
from evals.plans.estimate import tokens_in
from evals.plans.scores import TaskResult
from evals.reports.breakdown import caption_of
from evals.reports.summary import ScoredSummary
from evals.runners.clients.runner import ClientRunner
from judges.broken_tasks import Tally
from judges.calibration import sign
from judges.directions import Direction, Record
from judges.pairs import Side
from judges.statistics import Sample
from judges.tasks import Task
from judges.values import Text, Value

logger = logging.getLogger(__name__)


class TaskStats(Value):
    index: int
    fingerprint: str
    # This hashes its checks and files too, so a task that has kept it is like for like.
    definition: str
    caption: Text
    effect: float | None
    scored: int
    direction: Direction
    record: Record
    # This has its extra pairs too.
    tally: Tally
    # A graded task has the candidate's total.
    total: float | None = None


class Stats(Value):
    # A run that is reopened ends again at another time, which outdates its stats.
    ended_at: datetime | None
    setup: Setup
    scale: float
    margin: float
    tasks: dict[Text, TaskStats]
    sample: Sample
    won: int
    lost: int
    tied: int
    # A graded run has the candidate's share of each dimension's points, in percent.
    dimensions: dict[Text, float]
    # These are for one answer with the skill, less one without.
    added_tokens: int
    added_cost: float | None
    activation: Activation | None = None


def stats_of(run: Run) -> Stats | None:
    """Give the run's stats, rebuilt if need be, or None if its own records cannot be read."""
    with suppress(RunStats.DoesNotExist, UnreadableDocumentError):
        stats = documents.load(Stats, run.stats.data)
        if stats.ended_at == run.ended_at:
            return stats
    try:
        return rebuild_stats(run)
    except UnreadableDocumentError as error:
        logger.warning("Run %s is left out of its skill's history. %s", run.id, error)
        return None


def rebuild_stats(run: Run) -> Stats:
    stats = _computed(ScoredSummary.of(run))
    row = RunStats(run=run, data=documents.dump(stats))
    RunStats.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["run"], update_fields=["data"]
    )
    return stats


def task_fingerprint(task: Task) -> str:
    """Hash a task's turns, to tell it from another task that has the same id."""
    return digest_of((turn.role, turn.content.encode()) for turn in task.turns)[:12]


def _computed(summary: ScoredSummary) -> Stats:
    scores = summary.scores
    grades = grades_of(summary.plan, scores)
    signs = [sign(outcome.score) for outcome in scores.outcomes]
    change = usage_change(summary)
    shares = defaultdict(list)
    for grade in grades.values():
        for line in grade.dimensions:
            if line.label == line.name:
                shares[line.name].append(100 * line.candidate / line.max_score)
    return Stats(
        ended_at=summary.run.ended_at,
        setup=Setup.of(summary.run),
        scale=scores.scale.limit,
        margin=scores.scale.margin,
        tasks={
            each.task.id: _task_stats(summary.run, each, grades.get(each.index))
            for each in scores.tasks
        },
        sample=scores.assessment.sample or Sample(0, 0, 0),
        won=signs.count(1),
        lost=signs.count(-1),
        tied=signs.count(0),
        dimensions={name: fmean(values) for name, values in shares.items()},
        added_tokens=_added_tokens(summary, change),
        added_cost=change.cost if change else None,
        activation=Activation.of(scores),
    )


def _task_stats(run: Run, result: TaskResult, grade: Grade | None) -> TaskStats:
    return TaskStats(
        index=result.index,
        fingerprint=task_fingerprint(result.task),
        definition=documents.stable_hash(task_definition(run, result.task))[:12],
        caption=caption_of(result.task),
        effect=result.effect,
        scored=len(result.outcomes),
        direction=result.direction,
        record=result.record,
        tally=result.tally,
        total=grade.total.candidate if grade else None,
    )


def _added_tokens(summary: ScoredSummary, change: UsageChange | None) -> int:
    """Give the input tokens that the skill adds to one answer.

    An agent's count is mostly its work, so there the prompts' sizes are used.
    """
    runner = summary.run.plan_as(ComparisonPlan).used_runners[-1]
    if isinstance(runner, ClientRunner):
        return runner.skill_tokens(Side.CANDIDATE) - runner.skill_tokens(Side.BASELINE)
    if change and not runner.has_a_workspace:
        return change.input_tokens
    without, with_skill = (tokens_in(runner.arms[side].system) for side in Side)
    return with_skill - without
