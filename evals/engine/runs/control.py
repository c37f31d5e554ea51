"""Pauses, cancels, resumes and extends runs. Whatever was paid for stays."""

from decimal import Decimal

from django.db.models import Exists, OuterRef, Q

from evals import documents
from evals.engine.calls.budget import Shortfall
from evals.engine.runs import earlier_results
from evals.engine.runs.endings import announce_change, conclude_if_complete, end_runs, fail_run
from evals.engine.runs.layout import add_rounds_to
from evals.engine.runs.owners import has_died
from evals.engine.steps.leases import lease_end, release
from evals.engine.storage.transactions import after_commit, engine_transaction, lock, locked
from evals.models import Batch, Job, Outage, Pair, Run, Step
from evals.models.runs import RunQuerySet
from evals.plans.options import MOST_ROUNDS
from judges.stopping import Stop


class RunStateError(Exception):
    """The run is in no state for what was asked."""


def can_resume(run: Run) -> bool:
    is_abandoned = run.is_active and has_died(run.owner)
    return run.is_resumable or is_abandoned or run.was_cut_short_by_outage


def runs_to_resume(job: Job) -> list[Run]:
    """A batch passes over the runs that need nothing. A lone run is left for `resume` to refuse."""
    return [run for run in job.all_runs() if run.batch_id != job.id or can_resume(run)]


def with_unscored_pairs(runs: RunQuerySet) -> RunQuerySet:
    unscored = Pair.objects.filter(run=OuterRef("pk")).exclude(unscored_reason="")
    return runs.done().filter(Exists(unscored) | ~Q(lost_to_outage=""))


def runs_to_retry(job: Job) -> list[Run]:
    """A lone run is left for `retry_unscored` to refuse."""
    if isinstance(job, Run):
        return [job]
    if runs := list(with_unscored_pairs(job.all_runs()).filter(pruned_at=None)):
        return [run for run in runs if not run.plan.why_retired] or runs
    raise RunStateError(f"No run of batch {job.id} has ended with unscored pairs.")


@engine_transaction
def pause(job: Job, cause: str, shortfall: Shortfall | None = None) -> None:
    _hold_its_batch(job)
    stored = shortfall and documents.dump(shortfall)
    job.all_runs().active().update(status=Run.Status.PAUSED, cause=cause, shortfall=stored)
    job.refresh_from_db()


def fail(run: Run, cause: str) -> None:
    fail_run(run.id, cause)


@engine_transaction
def cancel(job: Job, cause: str) -> None:
    """A run that had a result before it was set going again goes back to that result."""
    _hold_its_batch(job)
    runs = list(locked(job.all_runs().unfinished()).order_by("pk").only("batch"))
    restored = earlier_results.restore(runs)
    for run in restored:
        announce_change(run)
    never_done = [run for run in runs if run not in restored]
    for ended, status in ((restored, Run.Status.DONE), (never_done, Run.Status.CANCELLED)):
        if ended:
            end_runs(ended, status, cause)
    job.refresh_from_db()
    if isinstance(job, Run) and not runs:
        raise RunStateError(f"Run {job.id} is {job.status}, so there is nothing to cancel.")


@engine_transaction
def resume(
    run: Run, owner: str, max_cost: float | None = None, *, lifts_limit: bool = False
) -> None:
    _hold(run)
    if not can_resume(run):
        raise RunStateError(f"Run {run.id} is {run.status}, so there is nothing to resume.")
    earlier_results.keep(run)
    if has_died(run.owner):
        release(run.steps.all())
    was_turned_down = run.status == Run.Status.FAILED and run.steps.exclude(rejection="").exists()
    if run.lost_to_outage or was_turned_down:
        _reopen_unscored(run)
    if max_cost is not None or lifts_limit:
        set_cost_limit(run, max_cost)
    _requeue(run, owner)


def set_cost_limit(run: Run, max_cost: float | None) -> None:
    """The runs of a batch share one limit, so it changes for them all."""
    run.max_cost = None if max_cost is None else Decimal(str(max_cost))
    run.with_its_batch().exclude(max_cost=run.max_cost).update(max_cost=run.max_cost)


@engine_transaction
def retry_unscored(run: Run, owner: str) -> None:
    """Ask again for what failed. Answers and judgements that came are kept."""
    _hold(run)
    if not with_unscored_pairs(run.all_runs()).exists():
        raise RunStateError(f"Run {run.id} has not ended with unscored pairs.")
    if run.pruned_at:
        raise RunStateError(f"The answers of run {run.id} were pruned. Start it again instead.")
    _refuse_if_retired(run)
    earlier_results.keep(run)
    _reopen_unscored(run)
    _requeue(run, owner)


@engine_transaction
def add_rounds(run: Run, count: int, owner: str) -> None:
    _hold(run)
    if run.status != Run.Status.DONE:
        raise RunStateError(f"Run {run.id} is {run.status}; add rounds once it is done.")
    _refuse_if_retired(run)
    if not run.plan.takes_more_rounds:
        raise RunStateError(f"More rounds would tell nothing about run {run.id}.")
    if not 1 <= count <= MOST_ROUNDS - run.rounds:
        raise RunStateError(f"Add at least one round, and up to {MOST_ROUNDS} in all.")
    earlier_results.keep(run)
    add_rounds_to(run, count)
    if run.stopped_because:
        run.stopped_because = Stop.TOPPED_UP
    _requeue(run, owner)


def _refuse_if_retired(run: Run) -> None:
    if why := run.plan.why_retired:
        raise RunStateError(f"Run {run.id} cannot go on: {why}.")


def _hold_its_batch(job: Job) -> None:
    """A batch in stages cannot then add runs that this change would miss."""
    lock(Batch.objects.filter(pk=job.pk))


def _hold(run: Run) -> None:
    """Lock the run's row and read it anew, so that two people cannot both change it."""
    lock(run.all_runs())
    run.refresh_from_db()


def _reopen_unscored(run: Run) -> None:
    failed = run.steps.filter(state=Step.State.FAILED)
    skipped = run.steps.filter(state=Step.State.SKIPPED).exclude(pair__unscored_reason="")
    run.steps_closed -= failed.update(
        state=Step.State.READY, result=None, error="", failure="", outages_met=0
    )
    run.steps_closed -= skipped.update(state=Step.State.WAITING)
    run.steps.exclude(rejection="").update(rejection="")
    run.pairs.exclude(unscored_reason="").update(unscored_reason="")
    if run.stopped_because == Stop.INCOMPLETE:
        run.stopped_because = ""


def _requeue(run: Run, owner: str) -> None:
    run.plan.check_ready()
    run.status, run.cause, run.shortfall = Run.Status.QUEUED, "", None
    run.owner, run.owned_until = owner, lease_end()
    run.verdict = run.headline = run.lost_to_outage = ""
    run.ended_at = run.exit_code = run.conclude_by = None
    run.effect_mean = run.effect_low = run.effect_high = None
    run.stored_blind_spots, run.broken_tasks = [], []
    run.save()
    # The wait for a provider begins anew.
    Outage.objects.filter(job_id=run.job_id).delete()
    announce_change(run)
    conclude_if_complete(run.id)
    after_commit(run.refresh_from_db)
