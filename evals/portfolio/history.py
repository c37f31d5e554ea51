"""A skill's history is its effect against no skill, run by run."""

from collections.abc import Sequence
from datetime import datetime

from evals import documents
from evals.kinds.comparison.history import distinct, measurements, with_stats
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.stats import Stats
from evals.models import Run, Skill, SkillStatus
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
    suite: str
    # These name what changed since the point before, so that no line may join the two.
    changes: tuple[str, ...]


def history_of(skill: Skill, most: int) -> list[tuple[Run, Stats]]:
    """Give the latest measurements that speak for the skill, the oldest first."""
    runs = measurements().filter(candidate__skill=skill, counts_for_status=True)
    return with_stats(distinct(runs.with_names())[:most])[::-1]


def points_of(history: Sequence[tuple[Run, Stats]]) -> list[Point]:
    points = []
    before: Setup | None = None
    for run, stats in history:
        assert run.candidate and run.effect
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
            suite=str(run.suite),
            changes=tuple(difference.name for difference in differences),
        )
        points.append(point)
        before = stats.setup
    return points


def trend_of(status: SkillStatus) -> list[Point]:
    """Give the latest points, as they are kept for the portfolio's small plots."""
    points = (documents.load_if_readable(Point, each) for each in status.trend)
    return [point for point in points if point]
