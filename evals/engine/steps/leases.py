"""A lease says which worker has a step, and for how long without a sign of life."""

import math
import uuid
from collections.abc import Collection
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from evals.engine.storage.transactions import engine_transaction
from evals.models import Run, Step

LEASED = Step.objects.filter(state=Step.State.LEASED)
_WANTED = LEASED.filter(run__status__in=Run.ACTIVE).values_list("pk")


def lease_end() -> Combinable:
    """A lease is timed by the database's clock, which is the same for every worker."""
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def still_held(step: Step) -> QuerySet[Step]:
    """Give the step's row, unless its lease ran out and it went to another worker."""
    return LEASED.filter(pk=step.pk, lease=step.lease)


def is_still_wanted(step: Step) -> bool:
    """Say whether the step is still held, and its run has not been stopped."""
    return bool(_WANTED.filter(pk=step.pk, lease=step.lease))


@engine_transaction
def release(steps: QuerySet[Step]) -> int:
    leased = steps.filter(state=Step.State.LEASED)
    return leased.update(state=Step.State.READY, lease=None, leased_until=None)


@engine_transaction
def renew(leases: Collection[uuid.UUID | None]) -> None:
    LEASED.filter(lease__in=leases).update(leased_until=lease_end())


@engine_transaction
def renew_ownership(owner: str) -> None:
    """A command line's runs are paused when it stops saying that it is alive."""
    if owner != Run.SERVER:
        Run.objects.active().filter(owner=owner).update(owned_until=lease_end())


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
