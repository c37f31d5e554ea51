"""A skill's history is its effect against no skill, run by run."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from evals import documents
from evals.kinds.comparison.history import as_first_measured, measurements, with_stats
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.stats import Stats
from evals.models import Run, Skill, SkillStatus
from evals.models.runs import RunQuerySet
from judges.values import Value


class Point(Value):
    run_id: str
    at: datetime
    version: int
    verdict: str
    mean: float
    low: float
    high: float
    scale: float
    model: str
    judge: str
    # Only scripts read this, so it is not worded as the pages word a revision.
    suite: str
    # These name what changed since its model's point before, so that no line may join the two.
    changes: tuple[str, ...]


def measured_runs(skill: Skill) -> RunQuerySet:
    """Give a run for each point of the skill's history, the newest first."""
    runs = measurements().filter(candidate__skill=skill, counts_for_status=True)
    return as_first_measured(runs.with_names())


def history_of(runs: Iterable[Run]) -> list[tuple[Run, Stats]]:
    """Give some of those runs with their stats, the oldest first."""
    return with_stats(runs)[::-1]


def points_of(history: Sequence[tuple[Run, Stats]]) -> list[Point]:
    points = []
    latest_by_model: dict[str, Setup] = {}
    before: Setup | None = None
    for run, stats in history:
        before = latest_by_model.get(run.model, before)
        assert run.candidate and run.suite and run.effect
        differences = before.differences(stats.setup) if before else []
        point = Point(
            run_id=run.id,
            at=run.created_at,
            version=run.candidate.number,
            verdict=run.verdict,
            mean=run.effect.mean,
            low=run.effect.low,
            high=run.effect.high,
            scale=stats.scale,
            model=stats.setup.model,
            judge=stats.setup.judge,
            suite=f"{run.suite.suite} v{run.suite.number}",
            changes=tuple(difference.name for difference in differences),
        )
        points.append(point)
        before = latest_by_model[run.model] = stats.setup
    return points


def trend_of(status: SkillStatus) -> list[Point]:
    """Give the latest points, as they are kept for the portfolio's small plots."""
    points = (documents.load_if_readable(Point, each) for each in status.trend)
    return [point for point in points if point]
