"""A worker claims the next step here, within the job's concurrency and the provider's limit."""

import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import CharField, Count, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from evals.documents import UnreadableDocumentError
from evals.engine.endings import fail_run
from evals.engine.layout import lay_out_next
from evals.engine.leases import lease_end
from evals.engine.transactions import engine_transaction, lock, locked
from evals.models import Policy, Run, Step
from evals.models.runs import HAS_PAIRS_TO_LAY_OUT, RunQuerySet, plan_of


@dataclass(frozen=True)
class Claim:
    step: Step
    # This says whether another worker might find a step too, and so is worth waking.
    more: bool


@dataclass(frozen=True)
class _Queue:
    """This is one job's active runs, as they were a moment ago."""

    job_id: str
    runs: RunQuerySet
    concurrency: int
    in_flight: int
    has_pairs_to_lay_out: bool


@dataclass(frozen=True)
class _Survey:
    # These have room for another step, and the least served comes first.
    queues: list[_Queue]
    provider_limits: dict[str, int]
    full_providers: list[str]


def claim_next(owner: str) -> Claim | None:
    """Lease a step of the least-served job, so that no large one starves a small one."""
    survey = _survey(owner)
    for position, queue in enumerate(survey.queues, start=1):
        if claim := _claim_from(queue, survey):
            has_other_jobs = position < len(survey.queues)
            return Claim(claim.step, claim.more or has_other_jobs)
    return None


@engine_transaction
def _survey(owner: str) -> _Survey:
    """Read without a lock. The limits are checked again, under one, for the step that is chosen."""
    active = Run.objects.active().filter(owner=owner)
    jobs = list(
        active.annotate(job=Coalesce("batch", "id", output_field=CharField()))
        .values("job", "batch")
        .annotate(
            most=Max("concurrency"),
            unfinished_layouts=Count("pk", filter=HAS_PAIRS_TO_LAY_OUT),
            began=Min("created_at"),
        )
        .order_by("began")
        .values_list("job", "batch", "most", "unfinished_layouts")
    )
    if not jobs:
        return _Survey([], {}, [])
    by_job, by_provider = Counter[str](), Counter[str]()
    groups = _leased().values_list("run__batch", "run", "provider").annotate(Count("pk"))
    for batch_id, run_id, provider, count in groups:
        by_job[batch_id or run_id] += count
        by_provider[provider] += count
    queues = [
        _Queue(
            job_id=job_id,
            runs=active.filter(Q(batch=batch_id) if batch_id else Q(pk=job_id)),
            concurrency=concurrency,
            in_flight=by_job[job_id],
            has_pairs_to_lay_out=bool(unfinished_layouts),
        )
        for job_id, batch_id, concurrency, unfinished_layouts in jobs
        if by_job[job_id] < concurrency
    ]
    limits = Policy.current().provider_limits
    full = [provider for provider, limit in limits.items() if by_provider[provider] >= limit]
    return _Survey(sorted(queues, key=lambda queue: queue.in_flight), limits, full)


def _claim_from(queue: _Queue, survey: _Survey) -> Claim | None:
    claim = _claim_a_ready_step(queue, survey)
    if claim is None and queue.has_pairs_to_lay_out and _lay_out_more(queue):
        claim = _claim_a_ready_step(queue, survey)
    return claim


@engine_transaction
def _claim_a_ready_step(queue: _Queue, survey: _Survey) -> Claim | None:
    ready = _ready(queue).exclude(provider__in=survey.full_providers)
    # Steps were created in the order in which they are best done.
    steps = list(locked(ready, skip_locked=True).select_related("pair", "run").order_by("pk")[:2])
    if not (steps and _has_room_for(steps[0], survey)):
        return None
    has_more = len(steps) > 1 or queue.has_pairs_to_lay_out
    return Claim(_lease(steps[0]), has_more and queue.in_flight + 1 < queue.concurrency)


@engine_transaction
def _lay_out_more(queue: _Queue) -> bool:
    """Say whether the job has a ready step now. While it has some that must wait, none is added."""
    waiting = queue.runs.with_pairs_to_lay_out().order_by("created_at")
    run = locked(waiting).first()
    if _ready(queue).exists():
        return True
    if run is None:
        return False
    try:
        lay_out_next(run)
    except UnreadableDocumentError as error:
        fail_run(run.id, str(error))
    return True


def _has_room_for(step: Step, survey: _Survey) -> bool:
    """Each count is taken under a lock, so that it holds over all workers."""
    if limit := survey.provider_limits.get(step.provider):
        lock(Policy.objects.all())
        if _leased().filter(provider=step.provider).count() >= limit:
            return False
    lock(step.run.job_row())
    return _leased().filter(run__in=step.run.with_its_batch()).count() < step.run.concurrency


def _lease(step: Step) -> Step:
    step.lease = uuid.uuid4()
    Step.objects.filter(pk=step.pk).update(
        state=Step.State.LEASED, lease=step.lease, leased_until=lease_end(), reserved=0
    )
    if step.run.status == Run.Status.QUEUED:
        step.run.all_runs().filter(status=Run.Status.QUEUED).update(status=Run.Status.RUNNING)
    # The plan is read now, while a failing database is still waited for. One that cannot be read
    # fails its own run when the step is performed, and must not hold up the others here.
    with suppress(UnreadableDocumentError):
        step.run.plan = plan_of(step.run_id)
    return step


def _ready(queue: _Queue) -> QuerySet[Step]:
    return Step.objects.filter(state=Step.State.READY, run__in=queue.runs)


def _leased() -> QuerySet[Step]:
    return Step.objects.filter(state=Step.State.LEASED)
