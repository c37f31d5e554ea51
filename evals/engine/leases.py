"""Who works on which step, and for how long without a sign of life."""

import uuid
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

from evals.engine import sql
from evals.engine.database import exclusively
from evals.models import Pair, Policy, Run, Step
from evals.models.runs import plan_of

# By the database's clock, which is the same for every worker.
_SECONDS_FROM_NOW = {
    "postgresql": "statement_timestamp() + %s * interval '1 second'",
    "sqlite": "strftime('%%Y-%%m-%%d %%H:%%M:%%f', 'now', %s || ' seconds')",
}


@dataclass(frozen=True)
class Claim:
    step: Step
    # Whether another worker might find a step too, and so is worth waking.
    more: bool


def lease_end() -> RawSQL:
    return RawSQL(_SECONDS_FROM_NOW[connection.vendor], [settings.LEASE_SECONDS])


@exclusively
def claim_next(owner: str) -> Claim | None:
    """Lease a step of the least-served run, so that a large run cannot starve a small one."""
    leased = sql.rows("SELECT run_id, provider FROM evals_step WHERE state = 'leased'")
    in_flight = Counter(run_id for run_id, _ in leased)
    calling = Counter(provider for _, provider in leased)
    limits = Policy.current().provider_limits
    full = [provider for provider, limit in limits.items() if calling[provider] >= limit]
    runs = sorted(
        (run for run in _active_runs(owner) if in_flight[run.id] < run.concurrency),
        key=lambda run: in_flight[run.id],
    )
    for position, run in enumerate(runs, start=1):
        if steps := _next_two_steps(run, full):
            has_room = in_flight[run.id] + 1 < run.concurrency
            more = (len(steps) > 1 and has_room) or position < len(runs)
            return Claim(_leased(run, steps[0]), more)
    return None


def _active_runs(owner: str) -> list[Run]:
    return list(
        Run.objects.raw(
            "SELECT * FROM evals_run WHERE status IN ('queued', 'running') AND owner = %s"
            " ORDER BY created_at",
            [owner],
        )
    )


def _next_two_steps(run: Run, full_providers: list[str]) -> list[Step]:
    """Steps were created in the order in which they are best done."""
    ready = sql.rows(
        "SELECT step.id, kind, side, provider, pair_id, task_index, round"
        " FROM evals_step step JOIN evals_pair pair ON pair.id = pair_id"
        " WHERE step.run_id = %s AND state = 'ready'"
        + " AND provider != %s" * len(full_providers)
        + " ORDER BY step.id LIMIT 2",
        run.id,
        *full_providers,
    )
    return [
        Step(
            id=step_id,
            run=run,
            kind=kind,
            side=side,
            provider=provider,
            pair=Pair(id=pair_id, run=run, task_index=task_index, round=round_number),
        )
        for step_id, kind, side, provider, pair_id, task_index, round_number in ready
    ]


def _leased(run: Run, step: Step) -> Step:
    # Read now, while a failing database is still waited for.
    run.plan = plan_of(run.id)
    step.lease = uuid.uuid4()
    sql.changes(
        f"UPDATE evals_step SET state = 'leased', lease = %s, reserved = 0,"
        f" leased_until = {_SECONDS_FROM_NOW[connection.vendor]} WHERE id = %s AND state = 'ready'",
        step.lease,
        settings.LEASE_SECONDS,
        step.pk,
    )
    if run.status == Run.Status.QUEUED:
        run.status = Run.Status.RUNNING
        run.save(update_fields=["status"])
    return step


def still_held(step: Step) -> QuerySet[Step]:
    """The step's row, unless its lease ran out and it went to another worker."""
    return Step.objects.filter(pk=step.pk, state=Step.State.LEASED, lease=step.lease)


def is_still_wanted(step: Step) -> bool:
    """Whether this worker may go on spending on the step."""
    return bool(
        sql.rows(
            "SELECT 1 FROM evals_step step JOIN evals_run run ON run.id = run_id"
            " WHERE step.id = %s AND lease = %s AND status IN ('queued', 'running')",
            step.pk,
            step.lease,
        )
    )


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
    uptime: timedelta = sql.rows("SELECT now() - pg_postmaster_start_time()")[0][0]
    return uptime.total_seconds() < settings.LEASE_SECONDS
