"""A skill's finished comparisons, each sample once."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from evals.formats.text import digest_of
from evals.models import Run, Tally
from judges.tasks import Task

RUNS_LOOKED_BACK = 50


def mark_of(task: Task) -> str:
    """Tells a task from another of the same id."""
    return digest_of((turn.role, turn.content.encode()) for turn in task.turns)[:12]


def distinct(runs: QuerySet[Run]) -> QuerySet[Run]:
    """The latest first. A run that only reused an earlier one's answers stands in for it."""
    repeats = Run.objects.filter(
        inputs=OuterRef("inputs"),
        attempt=OuterRef("attempt"),
        sets_standing=OuterRef("sets_standing"),
        created_at__gt=OuterRef("created_at"),
        rounds__gte=OuterRef("rounds"),
        tally__isnull=False,
    )
    return runs.filter(~Exists(repeats), tally__isnull=False).order_by("-created_at")


def earlier_totals(run: Run, tasks: Iterable[Task]) -> dict[str, list[float]]:
    """For each graded task, the candidate's totals in this skill's earlier runs, latest first."""
    if run.candidate is None:
        return {}
    before = Run.objects.filter(
        candidate__skill=run.candidate.skill_id, created_at__lt=run.created_at
    ).exclude(inputs=run.inputs, attempt=run.attempt)
    latest = Tally.objects.filter(run__in=distinct(before)).order_by("-run__created_at")
    tallies = [tally.figures.tasks for tally in latest[:RUNS_LOOKED_BACK]]
    return {
        task.id: [
            found.total
            for tally in tallies
            if (found := tally.get(task.id)) and found.total is not None
            if found.mark == mark_of(task)
        ]
        for task in tasks
    }
