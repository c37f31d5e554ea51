"""Who works on which step, and for how long without a sign of life."""

import math
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now
from pydantic import ValidationError

from evals.engine import sql
from evals.engine.transactions import engine_transaction
from evals.models import Pair, Run, Step
from evals.models.runs import plan_of

# By the database's clock, which is the same for every worker.
_SECONDS_FROM_NOW = {
    "postgresql": "statement_timestamp() + %s * interval '1 second'",
    "sqlite": "strftime('%%Y-%%m-%%d %%H:%%M:%%f', 'now', %s || ' seconds')",
}
_NEEDED_OF_A_RUN = "id, status, batch_id, inputs, attempt, max_cost, started_by, from_ci"


@dataclass(frozen=True)
class Claim:
    step: Step
    # Whether another worker might find a step too, and so is worth waking.
    more: bool


def lease_end() -> RawSQL:
    return RawSQL(_SECONDS_FROM_NOW[connection.vendor], [settings.LEASE_SECONDS])


@engine_transaction
def claim_next(owner: str) -> Claim | None:
    """Lease a step of the least-served run, or batch, so that no large one starves a small one."""
    leased = sql.rows(
        "SELECT coalesce(batch_id, run_id), provider, count(*) FROM evals_step"
        " JOIN evals_run run ON run.id = run_id WHERE state = 'leased' GROUP BY 1, 2"
    )
    in_flight, calling = Counter[str](), Counter[str]()
    for group, provider, count in leased:
        in_flight[group] += count
        calling[provider] += count
    limits = sql.policy().provider_limits
    full = [provider for provider, limit in limits.items() if calling[provider] >= limit]
    active = sql.rows(
        "SELECT id, coalesce(batch_id, id), concurrency FROM evals_run"
        " WHERE status IN ('queued', 'running') AND owner = %s ORDER BY created_at",
        owner,
    )
    runs = sorted(
        ((run_id, group, most) for run_id, group, most in active if in_flight[group] < most),
        key=lambda run: in_flight[run[1]],
    )
    for position, (run_id, group, most) in enumerate(runs, start=1):
        if steps := _next_two_steps(run_id, full):
            others = {other for _, other, _ in runs[position:]}
            has_more = len(steps) > 1 or group in others
            more = (has_more and in_flight[group] + 1 < most) or bool(others - {group})
            return Claim(_leased(run_id, *steps[0]), more)
    return None


def _next_two_steps(run_id: str, full_providers: list[str]) -> list[tuple[Any, ...]]:
    """Steps were created in the order in which they are best done."""
    return sql.rows(
        "SELECT step.id, kind, side, provider, pair_id, task_index, round"
        " FROM evals_step step JOIN evals_pair pair ON pair.id = pair_id"
        " WHERE step.run_id = %s AND state = 'ready'"
        + " AND provider != %s" * len(full_providers)
        + " ORDER BY step.id LIMIT 2",
        run_id,
        *full_providers,
    )


def _leased(run_id: str, *row: Any) -> Step:
    step_id, kind, side, provider, pair_id, task_index, round_number = row
    run = sql.record(Run, f"SELECT {_NEEDED_OF_A_RUN} FROM evals_run WHERE id = %s", run_id)
    assert run is not None
    # Read now, while a failing database is still waited for. A plan that cannot be read fails its
    # own run when the step is performed, and must not hold up the others here.
    with suppress(ValidationError):
        run.plan = plan_of(run.id)
    pair = Pair(id=pair_id, run=run, task_index=task_index, round=round_number)
    step = Step(id=step_id, run=run, pair=pair, kind=kind, side=side, provider=provider)
    step.lease = uuid.uuid4()
    sql.changes(
        f"UPDATE evals_step SET state = 'leased', lease = %s, reserved = 0,"
        f" leased_until = {_SECONDS_FROM_NOW[connection.vendor]} WHERE id = %s AND state = 'ready'",
        step.lease,
        settings.LEASE_SECONDS,
        step.pk,
    )
    if run.status == Run.Status.QUEUED:
        Run.objects.filter(pk=run_id).update(status=Run.Status.RUNNING)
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
    uptime: timedelta = sql.rows("SELECT now() - pg_postmaster_start_time()")[0][0]
    return uptime.total_seconds()
