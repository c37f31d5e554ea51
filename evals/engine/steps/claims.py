"""A worker claims the next step, within the job's concurrency and the provider's limit."""

import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.db.models import CharField, Count, F, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from evals.documents import UnreadableDocumentError
from evals.engine.calls import outages
from evals.engine.calls.outages import Probe
from evals.engine.runs.endings import conclude_if_complete, fail_run
from evals.engine.runs.layout import lay_out_next
from evals.engine.steps.abilities import Abilities
from evals.engine.steps.leases import lease_end
from evals.engine.storage.transactions import engine_transaction, lock, locked
from evals.models import Outage, Policy, Run, Step
from evals.models.runs import HAS_PAIRS_TO_LAY_OUT, RunQuerySet, plan_of

# A survey costs as much as a claim, so the claims of a lone job share one for this long.
SECONDS_A_SURVEY_SERVES = 0.25


@dataclass(frozen=True)
class Claim:
    step: Step
    # This says whether another worker might find a step too, and so is worth waking.
    more: bool = False
    # If the step's model is down, it is claimed either as a probe, or to be failed for this reason.
    probe: Probe | None = None
    lost_reason: str = ""


@dataclass(frozen=True)
class _Queue:
    """This is one job's active runs, as they were a moment ago."""

    job_id: str
    runs: RunQuerySet
    ready_steps: QuerySet[Step]
    in_flight: int
    has_pairs_to_lay_out: bool
    outages: list[Outage]

    def given_up_on(self, *models: str | None) -> Outage | None:
        """The job may have ended and been resumed since, which forgets its outages."""
        known = [each.pk for each in self.outages if each.is_given_up and each.model in models]
        return Outage.objects.filter(pk__in=known).first() if known else None


@dataclass(frozen=True)
class _Survey:
    # These have room for another step, and the least served comes first.
    queues: list[_Queue]
    provider_limits: dict[str, int]
    full_providers: list[str]
    # With one job and no outage, there is nothing to choose between.
    is_simple: bool = False
    policy: Policy | None = None
    # A server's worker takes only the steps whose needs are among these.
    needs_met: list[str] | None = None
    taken_at: float = field(default_factory=time.monotonic)
    # These are the runs whose steps have been claimed by this survey.
    runs: dict[str, Run] = field(default_factory=dict)

    @property
    def may_be_reused(self) -> bool:
        return self.is_simple and time.monotonic() - self.taken_at < SECONDS_A_SURVEY_SERVES

    def run(self, run_id: str) -> Run:
        if run_id not in self.runs:
            self.runs[run_id] = Run.objects.get(pk=run_id)
        return self.runs[run_id]


class Claimer:
    """This leases a step of the least-served job, so that no large one starves a small one."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self.forget_survey()

    def forget_survey(self) -> None:
        self._latest = _Survey([], {}, [])

    def claim_next(self) -> Claim | None:
        survey = self._latest
        if survey.may_be_reused and (claim := _claim_a_ready_step(survey.queues[0], survey)):
            return claim
        survey = self._latest = self._with_abilities(_survey(self._owner))
        for position, queue in enumerate(survey.queues, start=1):
            if claim := _claim_from(queue, survey):
                has_other_jobs = position < len(survey.queues)
                return replace(claim, more=claim.more or has_other_jobs)
        return None

    def _with_abilities(self, survey: _Survey) -> _Survey:
        """A command line has no other worker to leave a step to, so it tries, and says why not."""
        if self._owner != Run.SERVER or survey.policy is None:
            return survey
        return replace(survey, needs_met=Abilities.of_this_worker(survey.policy).needs_met)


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
    all_outages = list(Outage.objects.all())
    queues = [
        _Queue(
            job_id=job_id,
            runs=(runs := active.filter(Q(batch=batch_id) if batch_id else Q(pk=job_id))),
            ready_steps=Step.objects.filter(state=Step.State.READY, run__in=runs),
            in_flight=by_job[job_id],
            has_pairs_to_lay_out=bool(unfinished_layouts),
            outages=[outage for outage in all_outages if outage.job_id == job_id],
        )
        for job_id, batch_id, concurrency, unfinished_layouts in jobs
        if by_job[job_id] < concurrency
    ]
    policy = Policy.current()
    limits = policy.provider_limits
    full = [provider for provider, limit in limits.items() if by_provider[provider] >= limit]
    is_simple = len(jobs) == len(queues) == 1 and not all_outages
    queues.sort(key=lambda queue: queue.in_flight)
    return _Survey(queues, limits, full, is_simple, policy)


def _claim_from(queue: _Queue, survey: _Survey) -> Claim | None:
    for outage in queue.outages:
        if not outage.is_given_up and (claim := _claim_a_probe(queue, survey, outage)):
            return claim
    claim = _claim_a_ready_step(queue, survey)
    may_have_more = queue.has_pairs_to_lay_out
    while claim is None and may_have_more:
        may_have_more = _lay_out_more(queue, unless=queue.ready_steps)
        # Even if this worker laid out nothing, another may just have.
        claim = _claim_a_ready_step(queue, survey)
    return claim


@engine_transaction
def _claim_a_ready_step(queue: _Queue, survey: _Survey) -> Claim | None:
    awaited = [outage.model for outage in queue.outages if not outage.is_given_up]
    ready = queue.ready_steps.exclude(model__in=awaited) if awaited else queue.ready_steps
    if (claim := _claim_first(ready, queue, survey)) is None:
        return None
    if outage := queue.given_up_on(claim.step.model):
        claim.step.run.all_runs().update(lost_to_outage=outages.lost_reason(outage))
        return replace(claim, lost_reason=outages.lost_reason(outage))
    return claim


@engine_transaction
def _claim_a_probe(queue: _Queue, survey: _Survey, outage: Outage) -> Claim | None:
    if (probe := outages.take_probe(outage)) is None:
        return None
    ready = queue.ready_steps.filter(model=outage.model)
    # Only a request that has not failed yet can show that the fault was the others' own.
    _lay_out_more(queue, unless=queue.ready_steps.filter(postponed_at=None))
    claim = _claim_first(ready, queue, survey)
    return claim and replace(claim, more=True, probe=probe)


def _claim_first(steps: QuerySet[Step], queue: _Queue, survey: _Survey) -> Claim | None:
    """Lease the first of these steps that nobody else is claiming, unless a limit forbids it."""
    if survey.full_providers:
        steps = steps.exclude(provider__in=survey.full_providers)
    if survey.needs_met is not None:
        steps = steps.filter(needs__in=survey.needs_met)
    # Steps were created in the order in which they are best done.
    ordered = steps.order_by(F("postponed_at").asc(nulls_first=True), "pk")
    if not (found := list(locked(ordered, skip_locked=True).select_related("pair")[:2])):
        return None
    step = found[0]
    step.run = survey.run(step.run_id)
    if (room := _room_for(step, survey)) <= 0:
        return None
    return Claim(_lease(step), more=room > 1 and (len(found) > 1 or queue.has_pairs_to_lay_out))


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


def _room_for(step: Step, survey: _Survey) -> int:
    """Count the steps that its job may still start, under locks that hold over all workers."""
    if limit := survey.provider_limits.get(step.provider):
        lock(Policy.objects.all())
        if _leased().filter(provider=step.provider).count() >= limit:
            return 0
    run = step.run
    lock(run.job_row())
    of_the_job = Q(run__batch=run.batch_id) if run.batch_id else Q(run=run.id)
    return run.concurrency - Step.objects.filter(of_the_job, state=Step.State.LEASED).count()


def _lease(step: Step) -> Step:
    step.lease = uuid.uuid4()
    Step.objects.filter(pk=step.pk).update(
        state=Step.State.LEASED,
        lease=step.lease,
        leased_until=lease_end(),
        reserved=0,
        call_in_flight="",
        shared_call_in_flight="",
    )
    if step.run.status == Run.Status.QUEUED:
        step.run.all_runs().filter(status=Run.Status.QUEUED).update(status=Run.Status.RUNNING)
    # The plan is read now, while a failing database is still waited for. One that cannot be read
    # fails its own run when the step is performed, and must not hold up the claiming of others.
    with suppress(UnreadableDocumentError):
        step.run.plan = plan_of(step.run_id)
    return step


def _leased() -> QuerySet[Step]:
    return Step.objects.filter(state=Step.State.LEASED)
