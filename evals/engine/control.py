"""Stop a run, and set it going again. Whatever was paid for stays."""

import os
import socket

import psutil

from evals.engine.concluding import end
from evals.engine.leases import lease_end, release, sweep
from evals.engine.rounds import plan_rounds
from evals.engine.transactions import engine_transaction
from evals.models import Batch, Run, Step, run_reopened
from evals.plans.options import MOST_ROUNDS
from evals.plans.plan import Kind
from judges.stopping import Stop


class RunStateError(Exception):
    """The run is in no state for what was asked."""


def this_process() -> str:
    """The owner of the runs of a command line."""
    return f"{os.getpid()}@{socket.gethostname()}"


def has_died(owner: str) -> bool:
    """Known at once on the same machine. Elsewhere, its lease has to run out."""
    pid, _, host = owner.partition("@")
    if host != socket.gethostname():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _unfinished(work: Run | Batch) -> list[Run]:
    return list(work.all_runs().filter(status__in=Run.ACTIVE + Run.RESUMABLE))


def stopped(work: Run | Batch) -> list[Run]:
    """The runs to resume."""
    if isinstance(work, Run):
        return [work]
    return [run for run in _unfinished(work) if run.is_resumable or has_died(run.owner)]


@engine_transaction
def pause(run: Run, cause: str) -> None:
    Run.objects.filter(pk=run.pk, status__in=Run.ACTIVE).update(
        status=Run.Status.PAUSED, cause=cause
    )
    run.refresh_from_db()


@engine_transaction
def fail(run: Run, cause: str) -> None:
    run.refresh_from_db()
    if run.is_active:
        end(run, Run.Status.FAILED, cause)


@engine_transaction
def cancel(work: Run | Batch, cause: str) -> None:
    work.refresh_from_db()
    runs = _unfinished(work)
    if isinstance(work, Run) and not runs:
        raise RunStateError(f"Run {work.id} is {work.status}, so there is nothing to cancel.")
    for run in runs:
        end(run, Run.Status.CANCELLED, cause)
    work.refresh_from_db()


@engine_transaction
def resume(run: Run, owner: str, max_cost: float | None = None) -> None:
    sweep()
    run.refresh_from_db()
    abandoned = has_died(run.owner)
    if not (run.is_resumable or (run.is_active and abandoned)):
        raise RunStateError(f"Run {run.id} is {run.status}, so there is nothing to resume.")
    if max_cost is not None:
        run.with_its_batch().update(max_cost=max_cost)
    _requeue(run, owner)
    if abandoned:
        release(run.steps.all())


@engine_transaction
def retry_unscored(run: Run, owner: str) -> None:
    """Ask again for what failed. Answers and judgements that came are kept."""
    run.refresh_from_db()
    unscored = run.pairs.exclude(unscored_reason="")
    if run.status != Run.Status.DONE or not unscored.exists():
        raise RunStateError(f"Run {run.id} has not ended with unscored pairs.")
    _requeue(run, owner)
    run.steps.filter(state=Step.State.FAILED).update(state=Step.State.READY, error="")
    run.steps.filter(state=Step.State.SKIPPED).update(state=Step.State.WAITING)
    unscored.update(unscored_reason="")
    Run.objects.filter(pk=run.pk, stopped_because=Stop.INCOMPLETE).update(stopped_because="")


@engine_transaction
def add_rounds(run: Run, count: int, owner: str) -> None:
    run.refresh_from_db()
    if run.status != Run.Status.DONE:
        raise RunStateError(f"Run {run.id} is {run.status}; add rounds once it is done.")
    if run.plan.arms_are_alike or run.kind != Kind.COMPARISON:
        raise RunStateError(f"More rounds would tell nothing about run {run.id}.")
    if not 1 <= count <= MOST_ROUNDS - run.rounds:
        raise RunStateError(f"Add at least one round, and up to {MOST_ROUNDS} in all.")
    _requeue(run, owner)
    plan_rounds(run, count)
    if run.stopped_because:
        Run.objects.filter(pk=run.pk).update(stopped_because=Stop.TOPPED_UP)
    if run.max_cost is not None:
        # Whoever adds rounds is shown their price, and has asked to pay it.
        Run.objects.filter(pk=run.pk).update(max_cost=None)
    run.refresh_from_db()


def _requeue(run: Run, owner: str) -> None:
    run.plan.check_ready()
    Run.objects.filter(pk=run.pk).update(
        status=Run.Status.QUEUED,
        cause="",
        owner=owner,
        owned_until=lease_end(),
        verdict="",
        headline="",
        **dict.fromkeys(("ended_at", "exit_code", "effect_mean", "effect_low", "effect_high")),
    )
    run.refresh_from_db()
    run_reopened.send(Run, run=run)
