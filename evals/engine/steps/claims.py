"""A worker claims the next step, within the job's concurrency and the provider's limit."""

import math
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from django.db.models import CharField, Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from evals.documents import UnreadableDocumentError
from evals.engine.calls import outages
from evals.engine.calls.outages import Probe
from evals.engine.runs.endings import conclude_if_complete, fail_run
from evals.engine.runs.layout import lay_out_next
from evals.engine.steps.abilities import Abilities
from evals.engine.steps.leases import LEASED, lease_end
from evals.engine.storage.transactions import engine_transaction, lock, locked
from evals.models import Batch, Outage, Policy, Run, Step
from evals.models.runs import HAS_PAIRS_TO_LAY_OUT, RunQuerySet, plan_of

# Choosing a job and reading its steps cost several times as much as leasing one. So a job keeps its
# turn for this many steps, and one survey orders the turns for this long.
STEPS_IN_A_TURN = 16
SECONDS_A_SURVEY_SERVES = 0.5


@dataclass(frozen=True)
class Claim:
    step: Step
    # This says whether another worker might find a step too, and so is worth waking.
    more: bool = False
    # If the step's model is down, it is claimed either as a probe, or to be failed for this reason.
    probe: Probe | None = None
    lost_reason: str = ""


@dataclass
class _Queue:
    """This is one job's active runs, as they were a moment ago."""

    owner: str
    job_id: str
    is_a_batch: bool
    concurrency: int
    has_pairs_to_lay_out: bool
    outages: list[Outage]
    policy: Policy
    is_the_only_job: bool
    # A server's worker takes only the steps whose needs are among these.
    needs_met: list[str] | None = None
    # These were ready when they were read. Another worker may have taken any of them since.
    upcoming: deque[Step] = field(default_factory=deque)
    _runs_read: dict[str, Run] = field(default_factory=dict)

    @cached_property
    def row(self) -> QuerySet[Batch] | QuerySet[Run]:
        return (Batch.objects if self.is_a_batch else Run.objects).filter(pk=self.job_id)

    @cached_property
    def runs(self) -> RunQuerySet:
        of_the_job = Q(batch=self.job_id) if self.is_a_batch else Q(pk=self.job_id)
        return Run.objects.active().filter(of_the_job, owner=self.owner)

    @cached_property
    def ready_steps(self) -> QuerySet[Step]:
        return Step.objects.filter(state=Step.State.READY, run__in=self.runs)

    @cached_property
    def steps_that_need_not_wait(self) -> QuerySet[Step]:
        """An outage that began or was given up on since the survey holds until the next one."""
        given_up = [outage.pk for outage in self.outages if outage.is_given_up]
        awaited = Outage.objects.filter(job_id=self.job_id).exclude(pk__in=given_up)
        return self.ready_steps.exclude(model__in=awaited.values("model"))

    @cached_property
    def leased_ids(self) -> QuerySet[Step, int]:
        of_the_job = Q(run__batch=self.job_id) if self.is_a_batch else Q(run=self.job_id)
        return LEASED.filter(of_the_job).values_list("pk", flat=True)

    def run(self, run_id: str) -> Run:
        if run_id not in self._runs_read:
            self._runs_read[run_id] = Run.objects.get(pk=run_id)
        return self._runs_read[run_id]

    def given_up_on(self, *models: str | None) -> Outage | None:
        """The job may have ended and been resumed since, which forgets its outages."""
        known = [each.pk for each in self.outages if each.is_given_up and each.model in models]
        return Outage.objects.filter(pk__in=known).first() if known else None


class Claimer:
    """This leases a step of the least-served job, so that no large one starves a small one."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        # These jobs are yet to have their turn, or to end it, since the last survey.
        self._queues: deque[_Queue] = deque()
        self._survey_serves_until = -math.inf
        # Otherwise every thread that finds the survey used up would take another.
        self._one_at_a_time = threading.Lock()

    def claim_next(self) -> Claim | None:
        with self._one_at_a_time:
            if time.monotonic() < self._survey_serves_until and (claim := self._claim_in_turn()):
                return claim
            self._queues = deque(_survey(self._owner))
            # An outage may end, or be due for a probe, at any moment.
            seconds = 0 if any(queue.outages for queue in self._queues) else SECONDS_A_SURVEY_SERVES
            self._survey_serves_until = time.monotonic() + seconds
            return self._claim_in_turn()

    def _claim_in_turn(self) -> Claim | None:
        while self._queues:
            queue, has_other_jobs = self._queues[0], len(self._queues) > 1
            # A command line has no other worker to leave a step to, so it tries any.
            if self._owner == Run.SERVER and queue.needs_met is None:
                queue.needs_met = Abilities.of_this_worker(queue.policy).needs_met
            claim = _claim_from(queue)
            if not (claim and (queue.is_the_only_job or (claim.more and len(queue.upcoming) > 1))):
                self._queues.popleft()
            if claim:
                return replace(claim, more=claim.more or has_other_jobs)
        return None


@engine_transaction
def _survey(owner: str) -> list[_Queue]:
    """Give the jobs that have work and room for it, the least served first.

    This takes no lock. The limits are checked again, under one, for the job that is chosen.
    """
    if not (jobs := list(_active_jobs(owner).all())):
        return []
    in_flight = Counter[str]()
    for batch_id, run_id, count in LEASED.values_list("run__batch", "run").annotate(Count("pk")):
        in_flight[batch_id or run_id] += count
    all_outages, policy = list(Outage.objects.all()), Policy.current()
    queues = [
        _Queue(
            owner=owner,
            job_id=job_id,
            is_a_batch=bool(batch_id),
            concurrency=concurrency,
            has_pairs_to_lay_out=bool(to_lay_out),
            outages=[outage for outage in all_outages if outage.job_id == job_id],
            policy=policy,
            is_the_only_job=len(jobs) == 1,
        )
        for job_id, batch_id, concurrency, to_lay_out, with_ready_steps in jobs
        if in_flight[job_id] < concurrency and (to_lay_out or with_ready_steps)
    ]
    return sorted(queues, key=lambda queue: in_flight[queue.job_id])


@lru_cache(maxsize=16)
def _active_jobs(owner: str) -> QuerySet[Run, tuple[str, str | None, int, int, int]]:
    """Building this query takes longer than running it, so it is kept. Read it with `all`."""
    ready = Step.objects.filter(run=OuterRef("pk"), state=Step.State.READY)
    return (
        Run.objects.active()
        .filter(owner=owner)
        .annotate(job=Coalesce("batch", "id", output_field=CharField()))
        .values("job", "batch")
        .annotate(
            most=Max("concurrency"),
            to_lay_out=Count("pk", filter=HAS_PAIRS_TO_LAY_OUT),
            with_ready_steps=Count("pk", filter=Q(Exists(ready))),
            began=Min("created_at"),
        )
        .order_by("began")
        .values_list("job", "batch", "most", "to_lay_out", "with_ready_steps")
    )


def _claim_from(queue: _Queue) -> Claim | None:
    for outage in queue.outages:
        if not outage.is_given_up and (claim := _claim_a_probe(queue, outage)):
            return claim
    claim = _claim_a_ready_step(queue)
    may_have_more = queue.has_pairs_to_lay_out
    while claim is None and may_have_more:
        may_have_more = _lay_out_more(queue, unless=queue.ready_steps)
        # Even if this worker laid out nothing, another may just have.
        claim = _claim_a_ready_step(queue)
    return claim


@engine_transaction
def _claim_a_ready_step(queue: _Queue) -> Claim | None:
    if (claim := _claim_first(queue.steps_that_need_not_wait, queue)) is None:
        return None
    if outage := queue.given_up_on(claim.step.model):
        claim.step.run.all_runs().update(lost_to_outage=outages.lost_reason(outage))
        return replace(claim, lost_reason=outages.lost_reason(outage))
    return claim


@engine_transaction
def _claim_a_probe(queue: _Queue, outage: Outage) -> Claim | None:
    if (probe := outages.take_probe(outage)) is None:
        return None
    ready = queue.ready_steps.filter(model=outage.model)
    # Only a request that has not failed yet can show that the fault was the others' own.
    _lay_out_more(queue, unless=queue.ready_steps.filter(postponed_at=None))
    claim = _claim_first(ready, queue)
    return claim and replace(claim, more=True, probe=probe)


def _claim_first(steps: QuerySet[Step], queue: _Queue) -> Claim | None:
    """Lease the first of these steps, unless a limit forbids it."""
    full = _full_providers(queue.policy)
    in_flight = _in_flight(queue)
    if (room := queue.concurrency - len(in_flight)) <= 0:
        return None
    # The last one is never taken from an old reading, as it only shows that there are more.
    step = _lease_upcoming(queue, in_flight, full) if len(queue.upcoming) > 1 else None
    if step is None:
        queue.upcoming = _read_upcoming(steps.exclude(provider__in=full) if full else steps, queue)
        step = _lease_upcoming(queue, in_flight, full)
    has_more = bool(queue.upcoming) or queue.has_pairs_to_lay_out
    return Claim(step, more=room > 1 and has_more) if step else None


def _full_providers(policy: Policy) -> list[str]:
    """The policy's lock keeps this true, over all workers, until the transaction ends."""
    if not (limits := policy.provider_limits):
        return []
    lock(Policy.objects.all())
    counts = dict(LEASED.values_list("provider").annotate(Count("pk")))
    return [provider for provider, limit in limits.items() if counts.get(provider, 0) >= limit]


def _in_flight(queue: _Queue) -> set[int]:
    """The job's lock keeps other workers from adding to these until the transaction ends."""
    lock(queue.row)
    return set(queue.leased_ids.all())


def _read_upcoming(steps: QuerySet[Step], queue: _Queue) -> deque[Step]:
    if queue.needs_met is not None:
        steps = steps.filter(needs__in=queue.needs_met)
    # Steps were created in the order in which they are best done.
    ordered = steps.order_by(F("postponed_at").asc(nulls_first=True), "pk")
    return deque(ordered.select_related("pair")[: min(queue.concurrency, STEPS_IN_A_TURN) + 1])


def _lease_upcoming(queue: _Queue, in_flight: Collection[int], full: list[str]) -> Step | None:
    while queue.upcoming:
        step = queue.upcoming.popleft()
        if step.pk not in in_flight and step.provider not in full and _lease(step, queue):
            return step
    return None


@engine_transaction
def _lay_out_more(queue: _Queue, unless: QuerySet[Step]) -> bool:
    """Lay out the job's next pairs unless it has such steps, and say whether anything changed.

    So a job whose ready steps must wait for a provider buys nothing further ahead.
    """
    run = locked(queue.runs.with_pairs_to_lay_out().order_by("created_at")).first()
    if run is None or unless.exists():
        return False
    if lost := queue.given_up_on(run.model, run.baseline_model, run.judge):
        run.all_runs().update(lost_to_outage=outages.lost_reason(lost))
        conclude_if_complete(run.id)
        return True
    try:
        lay_out_next(run)
        # All the pairs of an added round may have been bought already, as extra ones.
        conclude_if_complete(run.id)
    except UnreadableDocumentError as error:
        fail_run(run.id, str(error))
    return True


def _lease(step: Step, queue: _Queue) -> bool:
    """Say False if the step is no longer ready, or its run has stopped."""
    step.lease = uuid.uuid4()
    is_leased = queue.ready_steps.filter(pk=step.pk).update(
        state=Step.State.LEASED,
        lease=step.lease,
        leased_until=lease_end(),
        reserved=0,
        call_in_flight="",
        shared_call_in_flight="",
    )
    if not is_leased:
        return False
    run = step.run = queue.run(step.run_id)
    if run.status == Run.Status.QUEUED:
        run.status = Run.Status.RUNNING
        run.all_runs().filter(status=Run.Status.QUEUED).update(status=run.status)
    # The plan is read now, while a failing database is still waited for. One that cannot be read
    # fails its own run when the step is performed, and must not hold up the claiming of others.
    with suppress(UnreadableDocumentError):
        run.plan = plan_of(run.id)
    return True
