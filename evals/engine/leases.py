"""A lease says which worker has a step, and for how long without a sign of life."""

import math
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Count, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from evals.documents import UnreadableDocumentError
from evals.engine.transactions import engine_transaction
from evals.models import Policy, Run, Step
from evals.models.runs import plan_of


@dataclass(frozen=True)
class Claim:
    step: Step
    # This says whether another worker might find a step too, and so is worth waking.
    more: bool


def lease_end() -> Combinable:
    """A lease is timed by the database's clock, which is the same for every worker."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


@engine_transaction
def claim_next(owner: str) -> Claim | None:
    """Lease a step of the least-served job, so that no large one starves a small one."""
    by_job, by_provider = _in_flight()
    limits = Policy.current().provider_limits
    full = [provider for provider, limit in limits.items() if by_provider[provider] >= limit]
    active = Run.objects.active().filter(owner=owner).order_by("created_at")
    runs = [run for run in active if by_job[run.job_id] < run.concurrency]
    runs.sort(key=lambda run: by_job[run.job_id])
    for position, run in enumerate(runs):
        # Steps were created in the order in which they are best done.
        ready = run.steps.filter(state=Step.State.READY).exclude(provider__in=full)
        steps = list(ready.select_related("pair").order_by("pk")[:2])
        if not steps:
            continue
        later_jobs = {each.job_id for each in runs[position + 1 :]}
        has_more = len(steps) > 1 or run.job_id in later_jobs
        has_room = by_job[run.job_id] + 1 < run.concurrency
        more = (has_more and has_room) or bool(later_jobs - {run.job_id})
        return Claim(_lease(steps[0]), more)
    return None


def _in_flight() -> tuple[Counter[str], Counter[str]]:
    """Count the leased steps of each job, and of each provider."""
    by_job, by_provider = Counter[str](), Counter[str]()
    leased = Step.objects.filter(state=Step.State.LEASED)
    groups = leased.values_list("run__batch", "run", "provider").annotate(Count("pk"))
    for batch_id, run_id, provider, count in groups:
        by_job[batch_id or run_id] += count
        by_provider[provider] += count
    return by_job, by_provider


def _lease(step: Step) -> Step:
    step.lease = uuid.uuid4()
    Step.objects.filter(pk=step.pk).update(
        state=Step.State.LEASED, lease=step.lease, leased_until=lease_end(), reserved=0
    )
    if step.run.status == Run.Status.QUEUED:
        Run.objects.filter(pk=step.run_id).update(status=Run.Status.RUNNING)
    # The plan is read now, while a failing database is still waited for. One that cannot be read
    # fails its own run when the step is performed, and must not hold up the others here.
    with suppress(UnreadableDocumentError):
        step.run.plan = plan_of(step.run_id)
    return step


def still_held(step: Step) -> QuerySet[Step]:
    """Give the step's row, unless its lease ran out and it went to another worker."""
    return Step.objects.filter(pk=step.pk, state=Step.State.LEASED, lease=step.lease)


@engine_transaction
def release(steps: QuerySet[Step]) -> int:
    leased = steps.filter(state=Step.State.LEASED)
    return leased.update(state=Step.State.READY, lease=None, leased_until=None)


@engine_transaction
def renew(owner: str, leases: Collection[uuid.UUID | None]) -> None:
    Step.objects.filter(state=Step.State.LEASED, lease__in=leases).update(leased_until=lease_end())
    if owner != Run.SERVER:
        Run.objects.filter(owner=owner, status__in=Run.ACTIVE).update(owned_until=lease_end())


@engine_transaction
def sweep() -> None:
    """Take back the steps of dead workers, and pause the runs of dead command lines."""
    # Nobody could renew a lease while the database was down, so the living get time to do so.
    if database_uptime() < settings.CONNECTION_WAIT_SECONDS + settings.LEASE_SECONDS:
        return
    release(Step.objects.filter(leased_until__lt=Now()))
    orphans = Run.objects.filter(status__in=Run.ACTIVE, owned_until__lt=Now())
    orphans.exclude(owner=Run.SERVER).update(
        status=Run.Status.PAUSED, cause="The command that was running it stopped."
    )


def database_uptime() -> float:
    if connection.vendor != "postgresql":
        return math.inf
    with connection.cursor() as cursor:
        cursor.execute("SELECT now() - pg_postmaster_start_time()")
        uptime: timedelta = cursor.fetchone()[0]
    return uptime.total_seconds()
