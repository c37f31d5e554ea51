"""Stop a run, and set it going again. Whatever was paid for stays."""

import os
import socket

import psutil
from django.utils import timezone

from evals.engine.database import exclusively
from evals.engine.leases import lease_end, release, sweep
from evals.engine.starting import add_round
from evals.models import Run, Step, run_ended
from evals.plans.options import MOST_ROUNDS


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


def end(run: Run, status: Run.Status, cause: str = "") -> None:
    run.status, run.cause, run.ended_at = status, cause, timezone.now()
    run.save()
    run_ended.send(Run, run=run)


@exclusively
def pause(run: Run, cause: str) -> None:
    Run.objects.filter(pk=run.pk, status__in=Run.ACTIVE).update(
        status=Run.Status.PAUSED, cause=cause
    )
    run.refresh_from_db()


@exclusively
def fail(run: Run, cause: str) -> None:
    run.refresh_from_db()
    if run.is_active:
        end(run, Run.Status.FAILED, cause)


@exclusively
def cancel(run: Run, cause: str) -> None:
    run.refresh_from_db()
    if not (run.is_active or run.is_resumable):
        raise RunStateError(f"Run {run.id} is {run.status}, so there is nothing to cancel.")
    end(run, Run.Status.CANCELLED, cause)


@exclusively
def resume(run: Run, owner: str) -> None:
    sweep()
    run.refresh_from_db()
    abandoned = has_died(run.owner)
    if not (run.is_resumable or (run.is_active and abandoned)):
        raise RunStateError(f"Run {run.id} is {run.status}, so there is nothing to resume.")
    _requeue(run, owner)
    if abandoned:
        release(run.steps.all())


@exclusively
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


@exclusively
def add_rounds(run: Run, count: int, owner: str) -> None:
    run.refresh_from_db()
    if run.status != Run.Status.DONE:
        raise RunStateError(f"Run {run.id} is {run.status}; add rounds once it is done.")
    if not 1 <= count <= MOST_ROUNDS - run.rounds:
        raise RunStateError(f"Add at least one round, and up to {MOST_ROUNDS} in all.")
    _requeue(run, owner)
    for _ in range(count):
        add_round(run)


def _requeue(run: Run, owner: str) -> None:
    run.plan.check_ready()
    Run.objects.filter(pk=run.pk).update(
        status=Run.Status.QUEUED,
        cause="",
        owner=owner,
        owned_until=lease_end(),
        verdict="",
        **dict.fromkeys(("ended_at", "effect_mean", "effect_low", "effect_high")),
    )
    run.refresh_from_db()
