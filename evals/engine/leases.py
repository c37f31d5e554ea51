"""Who works on which step, and for how long without a sign of life."""

import uuid
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from evals.engine.database import exclusively
from evals.models import Policy, Run, Step
from evals.models.runs import plan_of


@dataclass(frozen=True)
class Claim:
    step: Step
    # Whether another worker might find a step too, and so is worth waking.
    more: bool


def lease_end() -> Combinable:
    """By the database's clock, which is the same for every worker."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


@exclusively
def claim_next(owner: str) -> Claim | None:
    """Lease a step of the least-served run, so that a large run cannot starve a small one."""
    leased = list(Step.objects.filter(state=Step.State.LEASED).values_list("run", "provider"))
    in_flight = Counter(run_id for run_id, _ in leased)
    calling = Counter(provider for _, provider in leased)
    limits = Policy.current().provider_limits
    full = [provider for provider, limit in limits.items() if calling[provider] >= limit]
    active = Run.objects.filter(owner=owner, status__in=Run.ACTIVE).order_by("created_at")
    runs = sorted(
        (run for run in active if in_flight[run.id] < run.concurrency),
        key=lambda run: in_flight[run.id],
    )
    for position, run in enumerate(runs, start=1):
        # By pair, so that a pair is judged before later ones are answered.
        ready = run.steps.filter(state=Step.State.READY).select_related("pair").order_by("pair_id")
        if steps := list(ready.exclude(provider__in=full)[:2]):
            has_room = in_flight[run.id] + 1 < run.concurrency
            more = (len(steps) > 1 and has_room) or position < len(runs)
            return Claim(_leased(run, steps[0]), more)
    return None


def _leased(run: Run, step: Step) -> Step:
    # Read now, while a failing database is still waited for.
    run.plan = plan_of(run.id)
    step.lease = uuid.uuid4()
    Step.objects.filter(pk=step.pk, state=Step.State.READY).update(
        state=Step.State.LEASED, lease=step.lease, leased_until=lease_end(), reserved=0
    )
    if run.status == Run.Status.QUEUED:
        run.status = Run.Status.RUNNING
        run.save(update_fields=["status"])
    return step


def still_held(step: Step) -> QuerySet[Step]:
    """The step's row, unless its lease ran out and it went to another worker."""
    return Step.objects.filter(pk=step.pk, state=Step.State.LEASED, lease=step.lease)


@exclusively
def release(steps: QuerySet[Step]) -> int:
    leased = steps.filter(state=Step.State.LEASED)
    return leased.update(state=Step.State.READY, lease=None, leased_until=None)


@exclusively
def renew(owner: str, leases: Collection[uuid.UUID | None]) -> None:
    Step.objects.filter(state=Step.State.LEASED, lease__in=leases).update(leased_until=lease_end())
    if owner != Run.SERVER:
        Run.objects.filter(owner=owner, status__in=Run.ACTIVE).update(owned_until=lease_end())


@exclusively
def sweep() -> None:
    """Take back the steps of dead workers, and pause the runs of dead command lines."""
    if _database_has_just_started():
        return
    release(Step.objects.filter(leased_until__lt=Now()))
    orphans = Run.objects.filter(status__in=Run.ACTIVE, owned_until__lt=Now())
    orphans.exclude(owner=Run.SERVER).update(
        status=Run.Status.PAUSED, cause="The command that was running it stopped."
    )


def _database_has_just_started() -> bool:
    """Nobody could renew a lease while it was down, so the living get time to do so."""
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT now() - pg_postmaster_start_time()")
        uptime: timedelta = cursor.fetchone()[0]
    return uptime.total_seconds() < settings.LEASE_SECONDS
