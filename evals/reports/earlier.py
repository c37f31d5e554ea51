"""A skill's finished comparisons, each sample once."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from evals.formats.text import digest_of
from evals.models import Call, Run, Step, Tally
from evals.plans.plan import Side
from judges.tasks import Task

RUNS_LOOKED_BACK = 50


def task_fingerprint(task: Task) -> str:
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
    tallies = {tally.run_id: tally.figures.tasks for tally in latest[:RUNS_LOOKED_BACK]}
    gradings = _first_gradings([run.id, *tallies])

    def totals(task: Task) -> Iterator[float]:
        # A task's answer is reused when only its suite has changed, and is then no new evidence.
        seen = {gradings.get((run.id, task.id))}
        for run_id, tally in tallies.items():
            found, grading = tally.get(task.id), gradings.get((run_id, task.id))
            if found and found.total is not None and found.mark == task_fingerprint(task):
                if grading is None or grading not in seen:
                    yield found.total
                seen.add(grading)

    return {task.id: list(totals(task)) for task in tasks}


def _first_gradings(run_ids: list[str]) -> dict[tuple[str, str], UUID]:
    """The call that graded the candidate's answer in round 1, by run and task id."""
    prefix = Call.sample_of(1, Side.CANDIDATE, "")
    calls = Call.objects.filter(
        steps__run__in=run_ids,
        steps__kind=Step.Kind.JUDGEMENT,
        sample__startswith=prefix,
        usable=True,
    )
    rows = calls.values_list("steps__run", "sample", "pk")
    return {(run_id, sample.removeprefix(prefix)): pk for run_id, sample, pk in rows}
