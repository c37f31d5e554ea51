"""A run is stopped and set going again here. Whatever was paid for stays."""

import os
import socket

import psutil

from evals.engine.leases import lease_end, release, sweep
from evals.engine.runs import announce_change, end_run, lay_out_rounds
from evals.engine.transactions import engine_transaction
from evals.models import Job, Run, Step
from evals.plans.options import MOST_ROUNDS
from judges.stopping import Stop


class RunStateError(Exception):
    """The run is in no state for what was asked."""


def this_process() -> str:
    """Name this process, as the owner of the runs that its command starts."""
    return f"{os.getpid()}@{socket.gethostname()}"


def has_died(owner: str) -> bool:
    """An owner's death is known at once on its own machine. Elsewhere, its lease has to run out."""
    pid, _, host = owner.partition("@")
    if host != socket.gethostname():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def can_resume(run: Run) -> bool:
    return run.is_resumable or (run.is_active and has_died(run.owner))


def runs_to_resume(job: Job) -> list[Run]:
    """A batch passes over the runs that need nothing. A lone run is left for `resume` to refuse."""
    return [run for run in job.all_runs() if run.batch_id != job.id or can_resume(run)]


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
        end_run(run, Run.Status.FAILED, cause)


@engine_transaction
def cancel(job: Job, cause: str) -> None:
    job.refresh_from_db()
    runs = list(job.all_runs().unfinished())
    if isinstance(job, Run) and not runs:
        raise RunStateError(f"Run {job.id} is {job.status}, so there is nothing to cancel.")
    for run in runs:
        end_run(run, Run.Status.CANCELLED, cause)
    job.refresh_from_db()


@engine_transaction
def resume(run: Run, owner: str, max_cost: float | None = None) -> None:
    sweep()
    run.refresh_from_db()
    abandoned = has_died(run.owner)
    if not can_resume(run):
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
    if not run.plan.takes_more_rounds:
        raise RunStateError(f"More rounds would tell nothing about run {run.id}.")
    if not 1 <= count <= MOST_ROUNDS - run.rounds:
        raise RunStateError(f"Add at least one round, and up to {MOST_ROUNDS} in all.")
    _requeue(run, owner)
    lay_out_rounds(run, count)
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
        ended_at=None,
        exit_code=None,
        effect_mean=None,
        effect_low=None,
        effect_high=None,
    )
    run.refresh_from_db()
    announce_change(run)
