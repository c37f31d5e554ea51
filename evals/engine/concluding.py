"""When a run's steps are all closed: add a round, or give the verdict."""

from collections import defaultdict
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from evals.engine import budget, sql
from evals.engine.rounds import plan_rounds
from evals.models import Outcome, Run, run_ended
from judges.statistics import Effect
from judges.stopping import Stop, why_stop
from judges.verdicts import Assessment, Verdict, assess

OF_ALIKE_ARMS = Assessment(Verdict.NO_EFFECT, scored=0, unscored=0, effect=Effect(0, 0, 0))


def conclude_if_complete(run: Run) -> None:
    is_open = "state IN ('waiting', 'ready', 'leased')"
    if sql.rows(f"SELECT 1 FROM evals_step WHERE run_id = %s AND {is_open} LIMIT 1", run.id):
        return
    run = Run.objects.get(pk=run.pk)
    if run.status == Run.Status.CANCELLED:
        return
    if run.plan.is_scored:
        found = assessment_of(run)
        if run.plan.options.is_auto and run.rounds and not run.stopped_because:
            if (stop := _why_stop(run, found)) is None:
                plan_rounds(run, 1)
                return
            run.stopped_because = stop
        run.verdict = found.verdict
        if effect := found.effect:
            run.effect_mean, run.effect_low, run.effect_high = effect.mean, effect.low, effect.high
    end(run, Run.Status.DONE)


def end(run: Run, status: Run.Status, cause: str = "") -> None:
    run.status, run.cause, run.ended_at = status, cause, timezone.now()
    run.save()
    run_ended.send(Run, run=run)


def assessment_of(run: Run) -> Assessment:
    if run.plan.arms_are_alike:
        return OF_ALIKE_ARMS
    scores, unscored = defaultdict(list), 0
    for index, outcome in run.pairs.values_list("task_index", "outcome_data").iterator():
        if outcome:
            scores[index].append(Outcome.model_validate(outcome).score)
        else:
            unscored += 1
    return assess(scores.values(), unscored, run.plan.scale, run.rounds)


def _why_stop(run: Run, found: Assessment) -> Stop | None:
    if found.verdict is Verdict.INCOMPLETE or found.sample is None:
        return Stop.INCOMPLETE
    options = run.plan.options
    stop = why_stop(found.sample, run.plan.scale, options.gate, run.rounds, options.max_rounds)
    return stop or (None if _affords_a_round(run) else Stop.MAX_COST)


def _affords_a_round(run: Run) -> bool:
    """Reused calls count at their price, so that running it again stops at the same round."""
    if run.max_cost is None:
        return True
    worth = run.steps.aggregate(total=Sum("calls__cost"))["total"] or Decimal(0)
    # The last call of the round must still be able to reserve the most that it could cost.
    room = (run.max_cost - budget.dearest_call(run.plan)) * Decimal(run.cost_share)
    return worth + worth / run.rounds <= room
