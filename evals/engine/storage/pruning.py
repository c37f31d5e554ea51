"""Pruning drops old evidence: requests, replies, answers, their files and what checks printed.

Verdicts, scores, reports, trends and spend stay, as do the rows that say what each call cost.
"""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from evals import documents
from evals.engine.storage.transactions import engine_transaction, locked
from evals.models import Call, Pair, Policy, Run, Step, StoredReport, TextUse, Watch
from evals.models.runs import RunQuerySet
from evals.models.texts import delete_unused_texts, unpack
from judges.pairs import Outcome

# A run is pruned in parts of this many steps, so that no transaction holds up the workers.
STEPS_AT_A_TIME = 500
# A server prunes this many runs at each look, so that its other chores are not kept waiting.
RUNS_AT_A_LOOK = 20


def prunable(days: int) -> RunQuerySet:
    """Give the runs that ended that long ago, and whose evidence nothing needs any more.

    A paused or failed run needs it to be resumed, and a watch judges new answers against old.
    """
    ended = Run.objects.filter(
        status__in=(Run.Status.DONE, Run.Status.CANCELLED),
        ended_at__lt=timezone.now() - timedelta(days=days),
    )
    watched = Watch.objects.filter(Q(reference=OuterRef("pk")) | Q(latest=OuterRef("pk")))
    has_evidence = Q(pruned_at=None) | Q(pruned_at__lt=F("ended_at")) | Q(is_being_pruned=True)
    return ended.filter(has_evidence, ~Exists(watched))


def prune(days: int, most: int | None = None) -> int:
    """Drop the evidence of those runs, and say how many they were."""
    run_ids = list(prunable(days).values_list("pk", flat=True)[:most])
    for run_id in run_ids:
        after_step: int | None = 0
        while after_step is not None:
            after_step = _prune_a_part(run_id, days, after_step)
    while engine_transaction(delete_unused_texts)():
        pass
    return len(run_ids)


def apply_retention_rule() -> None:
    days = Policy.current().evidence_days
    if days is not None and prunable(days).exists():
        prune(days, most=RUNS_AT_A_LOOK)


@engine_transaction
def _prune_a_part(run_id: str, days: int, after_step: int) -> int | None:
    """Give the last step that was pruned, or None when the run needs no more."""
    run = locked(prunable(days).filter(pk=run_id)).first()
    if run is None:
        return None
    later_steps = run.steps.filter(pk__gt=after_step).order_by("pk")
    step_ids = list(later_steps.values_list("pk", flat=True)[:STEPS_AT_A_TIME])
    run.all_runs().update(pruned_at=timezone.now(), is_being_pruned=bool(step_ids))
    if not step_ids:
        # These were bought for rounds that were then cancelled.
        _empty(Call.objects.filter(paid_by=run, steps=None))
        TextUse.objects.filter(run=run, is_evidence=True).delete()
        return None
    _empty_calls(run, step_ids)
    _empty_results(run, step_ids)
    _empty_check_details(run, step_ids)
    return step_ids[-1]


def _empty_calls(run: Run, step_ids: list[int]) -> None:
    """A call that another run still shows is left for when that run is pruned."""
    other_uses = Step.objects.filter(calls=OuterRef("pk")).exclude(run=run)
    is_shown = (
        Q(run__pruned_at=None) | Q(run__ended_at=None) | Q(run__pruned_at__lt=F("run__ended_at"))
    )
    calls = Call.objects.filter(steps__in=step_ids).exclude(Exists(other_uses.filter(is_shown)))
    _empty(calls)


def _empty(calls: QuerySet[Call]) -> None:
    calls.update(key="", answer_key="", request=None, reply=None, observations=None)


def _empty_results(run: Run, step_ids: list[int]) -> None:
    """Drop the steps' results, except those that are more than evidence.

    A draft or a trigger check has nothing else to report, and a reviewed pair is somebody's label.
    """
    steps = Step.objects.filter(pk__in=step_ids, result__isnull=False)
    is_kept = Q(pair__reviews__isnull=False)
    if run.has_report:
        is_kept |= Q(pair__outcome__isnull=True, pair__unscored_reason="")
    kept = list(steps.filter(is_kept).distinct().only("result"))
    for step in kept:
        step.result = unpack(step.result)
    Step.objects.bulk_update(kept, ["result"])
    steps.exclude(pk__in=[step.pk for step in kept]).update(result=None)


def _empty_check_details(run: Run, step_ids: list[int]) -> None:
    """An outcome goes on saying which checks passed, but not what they printed."""
    pair_ids = Step.objects.filter(pk__in=step_ids).values("pair")
    changed = []
    for pair in Pair.objects.filter(pk__in=pair_ids, outcome__isnull=False).only("outcome"):
        outcome = documents.load(Outcome, pair.outcome)
        checks = {
            side: tuple(check.model_copy(update={"detail": ""}) for check in own)
            for side, own in outcome.checks.items()
        }
        if checks != outcome.checks:
            pair.outcome = documents.dump(outcome.model_copy(update={"checks": checks}))
            changed.append(pair)
    if changed:
        Pair.objects.bulk_update(changed, ["outcome"])
        # The report quotes them. It is made anew for whoever next asks for it.
        StoredReport.objects.filter(run=run).delete()
