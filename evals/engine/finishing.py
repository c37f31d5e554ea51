"""Store a step's result and move its pair and its run on, in one transaction."""

import logging
from collections import defaultdict

from evals.engine import control
from evals.engine.database import exclusively
from evals.engine.leases import still_held
from evals.engine.results import outcome_of
from evals.models import Pair, Run, Step
from evals.models.runs import plan_of
from judges.values import Value, storable
from judges.verdicts import assess

logger = logging.getLogger(__name__)


def finish_step(step: Step, result: Value) -> None:
    logger.info("%s: done", step)
    _close(step, state=Step.State.DONE, result=result.model_dump(mode="json"))


def fail_step(step: Step, error: str) -> None:
    logger.info("%s: %s", step, error)
    _close(step, state=Step.State.FAILED, error=storable(error))


@exclusively
def _close(step: Step, **fields: object) -> None:
    if still_held(step).update(lease=None, leased_until=None, **fields) and _advance(step.pair):
        finish_if_complete(step.run)


def _advance(pair: Pair) -> bool:
    """Ready the judgements once both answers exist. Says whether the pair has ended."""
    steps = list(pair.steps.all())
    states = {step.state for step in steps}
    if states & {Step.State.READY, Step.State.LEASED}:
        return False
    if Step.State.WAITING in states:
        waiting = pair.steps.filter(state=Step.State.WAITING)
        if Step.State.FAILED not in states:
            waiting.update(state=Step.State.READY)
            return False
        waiting.update(state=Step.State.SKIPPED)
    if Step.State.FAILED in states:
        reasons = {_reason(step) for step in steps if step.state == Step.State.FAILED}
        pair.unscored_reason = " ".join(sorted(reasons))
    else:
        pair.outcome_data = outcome_of(plan_of(pair.run_id), steps).model_dump(mode="json")
    pair.save(update_fields=["unscored_reason", "outcome_data"])
    return True


def _reason(step: Step) -> str:
    who = "The judge" if step.kind == Step.Kind.JUDGEMENT else f"The {step.side}'s answer"
    return f"{who} failed: {step.error.rstrip('.')}."


def finish_if_complete(run: Run) -> None:
    if run.steps.filter(state__in=Step.OPEN).exists():
        return
    run.refresh_from_db()
    if run.status == Run.Status.CANCELLED:
        return
    scores, unscored = defaultdict(list), 0
    for pair in run.pairs.iterator():
        if outcome := pair.outcome:
            scores[pair.task_index].append(outcome.score)
        else:
            unscored += 1
    assessment = assess(scores.values(), unscored, run.plan.scale, run.rounds)
    run.verdict = assessment.verdict
    if effect := assessment.effect:
        run.effect_mean, run.effect_low, run.effect_high = effect.mean, effect.low, effect.high
    control.end(run, Run.Status.DONE)
