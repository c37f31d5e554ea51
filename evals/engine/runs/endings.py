"""A run whose steps are all closed gets another round or extra pairs, or ends with its result.

The result takes every pair to decide, so that is done outside any transaction.
"""

import logging
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from django.db import InterfaceError, OperationalError
from django.db.models import Sum
from django.db.models.functions import Now
from django.utils import timezone

from evals import documents
from evals.documents import UnreadableDocumentError
from evals.engine.calls import budget
from evals.engine.runs import earlier_results
from evals.engine.runs.layout import PAIRS_AT_A_TIME, add_extra_pairs, add_rounds_to
from evals.engine.steps.leases import lease_end
from evals.engine.storage.records import StoredRun, calls_of
from evals.engine.storage.transactions import (
    after_commit,
    engine_transaction,
    lock,
    locked,
    return_connection,
    warn_of_outage,
)
from evals.engine.storage.versions import store_suite
from evals.models import Outage, Policy, Run, Step, run_changed, run_ended
from evals.models.runs import HAS_PAIRS_TO_LAY_OUT, run_concluded
from evals.plans.estimate import estimate
from evals.plans.options import OptionError
from evals.plans.results import RunResult
from evals.plans.scored_plan import ScoredPlan
from judges.stopping import Stop

_OPEN_STEPS = Step.objects.filter(state__in=Step.OPEN).values_list("pk")

logger = logging.getLogger(__name__)


def conclude_if_complete(run_id: str) -> None:
    """If the run has no work left, conclude it after the commit. The caller holds its row."""
    if _OPEN_STEPS.filter(run=run_id)[:1]:
        return
    run = Run.objects.unfinished().filter(~HAS_PAIRS_TO_LAY_OUT, pk=run_id)
    if run.update(conclude_by=lease_end()):
        after_commit(partial(conclude, run_id))


@engine_transaction
def conclude_overdue(owner: str) -> bool:
    """Take over a run whose worker died while concluding it, and say whether there was one."""
    overdue = Run.objects.active().filter(owner=owner, conclude_by__lt=Now())
    if run := locked(overdue, skip_locked=True).order_by().first():
        Run.objects.filter(pk=run.pk).update(conclude_by=lease_end())
        after_commit(partial(conclude, run.id))
    return run is not None


def conclude(run_id: str) -> None:
    try:
        if run := Run.objects.filter(pk=run_id).first():
            _conclude(run)
    except (OperationalError, InterfaceError) as error:
        # A worker takes it over once it is overdue.
        warn_of_outage(error)
    except Exception as error:
        fail_run(run_id, cause_of(error, run_id))
    finally:
        return_connection()


@engine_transaction
def fail_run(run_id: str, cause: str) -> None:
    if run := locked(Run.objects.active().filter(pk=run_id)).first():
        end_runs([run], Run.Status.FAILED, cause)


def cause_of(error: Exception, run_id: str) -> str:
    """Say why a fault of our own stops a run. Trying again would only meet it again."""
    if isinstance(error, UnreadableDocumentError | OptionError):
        return str(error)
    logger.error("Run %s hit a bug", run_id, exc_info=error)
    return f"skilleval hit a bug ({type(error).__name__}); its log has the details."


def end_runs(runs: Sequence[Run], status: Run.Status, cause: str = "") -> None:
    """End these runs of one job. The caller holds their rows."""
    rows = Run.objects.filter(pk__in=[run.pk for run in runs])
    rows.update(status=status, cause=cause, ended_at=timezone.now(), conclude_by=None)
    job_id = runs[0].job_id
    if not runs[0].with_its_batch().active().exists():
        Outage.objects.filter(job_id=job_id).delete()
    run_ended.send(Run, job_id=job_id)


def announce_change(run: Run) -> None:
    """Have what is derived from a run made anew after the commit, where no fault can undo it.

    The mark outlives a crash, and whoever finds it later does the refresh.
    """
    Run.objects.filter(pk=run.pk).update(needs_refresh=True)
    after_commit(partial(run_changed.send_robust, Run, run_id=run.id))


def _conclude(run: Run) -> None:
    records = StoredRun(run)
    stop = run.stopped_because
    if run.plan.options.is_auto and run.rounds and not stop:
        stop = _why_stop(run, records)
        if not stop:
            _add_a_round(run)
            return
    if extra := _extra_pairs(run, records):
        _add_extra_pairs(run, extra, stop)
    else:
        _store_result(run, run.plan.result(records), stop)


def _why_stop(run: Run, records: StoredRun) -> str:
    if run.lost_to_outage:
        return Stop.INCOMPLETE
    if stop := run.plan.why_stop(records):
        return stop
    a_round = len(run.plan.tasks)
    return "" if _affordable(run, a_round) == a_round else Stop.MAX_COST


def _extra_pairs(run: Run, records: StoredRun) -> list[int]:
    wanted = [] if run.lost_to_outage else run.plan.extra_pairs(records)[:PAIRS_AT_A_TIME]
    return wanted and wanted[: _affordable(run, len(wanted))]


def _if_unchanged(read: Run) -> Run | None:
    """Lock the run, unless it was cancelled or concluded by another since it was read."""
    unchanged = Run.objects.unfinished().filter(
        pk=read.pk, conclude_by__isnull=False, steps_closed=read.steps_closed
    )
    return locked(unchanged).first()


@engine_transaction
def _add_a_round(read: Run) -> None:
    if run := _if_unchanged(read):
        add_rounds_to(run, 1)
        run.conclude_by = None
        run.save()


@engine_transaction
def _add_extra_pairs(read: Run, task_indices: Sequence[int], stopped_because: str) -> None:
    if run := _if_unchanged(read):
        add_extra_pairs(run, task_indices)
        run.stopped_because, run.conclude_by = stopped_because, None
        run.save()


@engine_transaction
def _store_result(read: Run, result: RunResult, stopped_because: str) -> None:
    # Of two runs that end together, the later one must see that it is its batch's last.
    lock(read.job_row())
    if (run := _if_unchanged(read)) is None:
        return
    run.verdict, run.exit_code = result.verdict or "", result.exit_code
    run.stopped_because = stopped_because
    run.stored_blind_spots = [documents.dump(each) for each in result.blind_spots]
    run.broken_tasks = list(result.broken_tasks)
    if effect := result.effect:
        run.effect_mean, run.effect_low, run.effect_high = effect.mean, effect.low, effect.high
    if isinstance(read.plan, ScoredPlan):
        run.effect_scale = read.plan.scale.limit
    if result.suite and run.candidate:
        skill = run.candidate.skill
        # A draft that nobody has read displaces only other drafts.
        has_a_suite = skill.suite_versions().filter(unreviewed=False).exists()
        run.suite = store_suite(skill, result.suite, make_current=not has_a_suite)
    run.save()
    earlier_results.forget(run)
    run_concluded.send(Run, run=run)
    end_runs([run], Run.Status.DONE)
    announce_change(run)


def _affordable(run: Run, pairs: int) -> int:
    """Count how many of these further pairs fit under the cost limit.

    Reused calls count at their price, so that running it again stops at the same pair.
    """
    if run.max_cost is None:
        return pairs
    worth = calls_of(run).aggregate(total=Sum("call__cost"))["total"] or Decimal(0)
    # The last call must still be able to reserve the most that it could cost.
    policy = Policy.current().with_prices(run.prices)
    reserved = budget.dearest_call(estimate([run.plan], policy.cost).largest_calls, policy)
    room = (run.max_cost - reserved) * Decimal(run.cost_share) - worth
    room -= run.unanswered_cost
    if room < 0:
        return 0
    return min(pairs, int(room * run.pairs.count() / worth)) if worth else pairs
