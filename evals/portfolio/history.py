"""A skill's effect over time."""

from datetime import datetime

from evals.models import Run, Skill
from evals.providers.registry import display_name
from evals.reports.earlier import distinct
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
    # What changed since the point before, so that no line may join the two.
    changes: tuple[str, ...]


def standing_runs(skill: Skill, most: int) -> list[Run]:
    """The latest ones with a verdict that speak for the skill, oldest first."""
    runs = Run.objects.comparisons().filter(candidate__skill=skill, sets_standing=True)
    return list(distinct(runs.with_names().select_related("tally"))[:most])[::-1]


def points_of(runs: list[Run]) -> list[Point]:
    points: list[Point] = []
    for run in runs:
        assert run.candidate and run.effect
        setting = {
            "model": display_name(run.model),
            "judge": display_name(run.judge) if run.judge else "none",
            "suite": str(run.suite),
            "scale": run.tally.data["scale"],
        }
        changes = [key for key in setting if points and getattr(points[-1], key) != setting[key]]
        points.append(
            Point.model_validate(
                {
                    **setting,
                    **vars(run.effect),
                    "run_id": run.id,
                    "at": run.created_at,
                    "version": run.candidate.number,
                    "verdict": run.verdict,
                    "changes": [key.replace("scale", "scoring") for key in changes],
                }
            )
        )
    return points
