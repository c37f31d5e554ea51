"""Defines a skill's earlier runs, and which of them is "the run before"."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from django.db.models import Case, OuterRef, Q, Subquery, When

from evals.kinds.comparison.grades import EarlierTotal
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.stats import Stats, stats_of, task_fingerprint
from evals.models import Call, Run, Skill
from evals.models.runs import RunQuerySet
from evals.plans.results import StepKind
from judges.pairs import Side
from judges.tasks import Task
from judges.verdicts import Verdict

RUNS_LOOKED_BACK = 50


def comparisons() -> RunQuerySet:
    return Run.objects.filter(kind=ComparisonPlan.kind)


def measurements() -> RunQuerySet:
    """Give the comparisons of a whole suite, on one model, that came to a verdict."""
    on_one_model = comparisons().filter(rounds__gt=0, baseline_model="", is_partial=False)
    return on_one_model.exclude(verdict__in=("", Verdict.INCOMPLETE))


def distinct(runs: RunQuerySet, among: Q | None = None) -> RunQuerySet:
    """Give each sample once, by the run that saw most of it, and the last one asked for first.

    With `among`, only those runs count as repeats.
    """
    return _each_sample_once(runs, _repeats(among or Q()), "-created_at")


def as_first_measured(runs: RunQuerySet) -> RunQuerySet:
    """Give each sample once, the newest first, so that to ask for one again changes nothing."""
    return _each_sample_once(runs, _repeats(Q()), "created_at")


def fullest_repeat() -> Subquery:
    """Select the id of the run that saw most of the same sample, and the latest of equals."""
    return _fullest(_repeats(Q()), "-created_at")


def _each_sample_once(runs: RunQuerySet, repeats: RunQuerySet, order: str) -> RunQuerySet:
    """The repeat that comes first in this order dates its sample, and wins among equals."""
    asked_at = repeats.order_by(order).values("created_at")[:1]
    chosen = runs.filter(pk=_fullest(repeats, order)).select_related("stats")
    return chosen.order_by(Subquery(asked_at).desc())


def _repeats(among: Q) -> RunQuerySet:
    return measurements().filter(
        among,
        input_hash=OuterRef("input_hash"),
        attempt=OuterRef("attempt"),
        project=OuterRef("project"),
        counts_for_status=OuterRef("counts_for_status"),
        is_of_a_part=OuterRef("is_of_a_part"),
    )


def _fullest(repeats: RunQuerySet, among_equals: str) -> Subquery:
    # A run without extra pairs cannot confirm a broken task, however many rounds it has.
    broke_a_task = Case(When(broken_tasks=[], then=0), default=1)
    return Subquery(repeats.order_by(broke_a_task.desc(), "-rounds", among_equals).values("pk")[:1])


def head_to_heads(skill: Skill) -> RunQuerySet:
    """Give the measurements of one of its versions against another, the newest first."""
    runs = measurements().filter(candidate__skill=skill, baseline__skill=skill)
    return as_first_measured(runs.with_names())


def with_stats(runs: Iterable[Run]) -> list[tuple[Run, Stats]]:
    """Pair each run with its stats, leaving out any run that cannot be read."""
    return [(run, stats) for run in runs if (stats := stats_of(run))]


def earlier_runs(run: Run) -> RunQuerySet:
    """Give the skill's measurements from before this run, without any that this one repeats."""
    is_earlier = Q(created_at__lt=run.created_at)
    of_the_skill = measurements().filter(is_earlier, candidate__skill__versions=run.candidate_id)
    other_samples = of_the_skill.exclude(input_hash=run.input_hash, attempt=run.attempt)
    return distinct(other_samples, among=is_earlier)


def run_before(run: Run) -> Run | None:
    """Give the latest earlier run whose effect is the same quantity as this one's.

    An effect against no skill and one against another version are different quantities. A run
    that is a point of the skill's history follows no side branch. The same model is preferred.
    """
    candidates = earlier_runs(run).filter(baseline__isnull=run.baseline_id is None)
    if run.counts_for_status:
        candidates = candidates.filter(counts_for_status=True)
    preferred = (candidates.filter(model=run.model), candidates)
    earlier = (each for runs in preferred for each in runs[:RUNS_LOOKED_BACK])
    return next((each for each in earlier if stats_of(each)), None)


def earlier_totals(run: Run, tasks: Iterable[Task]) -> dict[str, list[EarlierTotal]]:
    """Give each graded task's totals with the skill in the earlier runs, the latest first.

    A total does not depend on the baseline, so every earlier run counts.
    """
    earlier = with_stats(earlier_runs(run)[:RUNS_LOOKED_BACK])
    gradings = _first_gradings([run.id, *(each.id for each, _ in earlier)])
    setup = Setup.of(run)
    other_changes = {each.id: stats.setup.changes_to_a_total(setup) for each, stats in earlier}

    def totals(task: Task) -> Iterator[EarlierTotal]:
        # A task's answer is reused when only its suite has changed, and is then no new evidence.
        seen = {gradings.get((run.id, task.id))}
        for each, stats in earlier:
            found = stats.tasks.get(task.id)
            grading = gradings.get((each.id, task.id))
            if found and found.total is not None and found.fingerprint == task_fingerprint(task):
                if grading is None or grading not in seen:
                    yield EarlierTotal(found.total, other_changes[each.id])
                seen.add(grading)

    return {task.id: list(totals(task)) for task in tasks}


def _first_gradings(run_ids: list[str]) -> dict[tuple[str, str], UUID]:
    """Find the call that graded the candidate's answer in round 1, by run and task id."""
    prefix = Call.sample_of(1, Side.CANDIDATE, "")
    calls = Call.objects.filter(
        steps__run__in=run_ids,
        steps__kind=StepKind.JUDGEMENT,
        sample__startswith=prefix,
        usable=True,
    )
    rows = calls.values_list("steps__run", "sample", "pk")
    return {(run_id, sample.removeprefix(prefix)): pk for run_id, sample, pk in rows}
