"""Pause, resume, fail and cancel a run. Whatever was paid for stays."""

import os
import socket

import psutil
from django.utils import timezone

from evals.engine.database import exclusively
from evals.engine.leases import lease_end, release, sweep
from evals.models import Run, run_ended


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
    run.plan.check_ready()
    if abandoned:
        release(run.steps.all())
    Run.objects.filter(pk=run.pk).update(
        status=Run.Status.QUEUED, cause="", ended_at=None, owner=owner, owned_until=lease_end()
    )
    run.refresh_from_db()
