"""Store a step's result and move its pair and its run on, in one transaction."""

import logging
from typing import NamedTuple

from evals.engine import sql
from evals.engine.concluding import conclude_if_complete
from evals.engine.results import outcome_of
from evals.engine.transactions import engine_transaction
from evals.models import Step
from judges.values import Value, storable

logger = logging.getLogger(__name__)


class Sibling(NamedTuple):
    kind: str
    side: str
    state: str
    error: str
    result: object


def finish_step(step: Step, result: Value) -> None:
    logger.info("%s: done", step)
    _close(step, Step.State.DONE, result, "")


def fail_step(step: Step, error: str) -> None:
    logger.info("%s: %s", step, error)
    _close(step, Step.State.FAILED, None, storable(error))


@engine_transaction
def steps_of_its_pair(step: Step) -> list[Sibling]:
    rows = sql.rows(
        "SELECT kind, side, state, error, result FROM evals_step WHERE pair_id = %s", step.pair_id
    )
    return [Sibling._make((*row[:-1], sql.as_json(row[-1]))) for row in rows]


@engine_transaction
def _close(step: Step, state: Step.State, result: Value | None, error: str) -> None:
    was_still_held = sql.changes(
        "UPDATE evals_step SET state = %s, result = %s, error = %s, lease = NULL,"
        " leased_until = NULL WHERE id = %s AND state = 'leased' AND lease = %s",
        *(state.value, result, error, step.pk, step.lease),
    )
    if was_still_held and _advance(step):
        conclude_if_complete(step.run)


def _advance(closed: Step) -> bool:
    """Ready the judgements once both answers exist. Says whether the pair has ended."""
    steps, plan = steps_of_its_pair(closed), closed.run.plan
    states = {step.state for step in steps}
    if states & {Step.State.READY, Step.State.LEASED}:
        return False
    reasons = sorted({_reason(step) for step in steps if step.state == Step.State.FAILED})
    if Step.State.WAITING in states:
        sql.changes(
            "UPDATE evals_step SET state = %s WHERE pair_id = %s AND state = 'waiting'",
            *("skipped" if reasons else "ready", closed.pair_id),
        )
        if not reasons:
            return False
    task = plan.tasks[closed.pair.task_index]
    sql.changes(
        "UPDATE evals_pair SET unscored_reason = %s, outcome_data = %s WHERE id = %s",
        " ".join(reasons),
        outcome_of(plan, task, steps) if plan.is_scored and not reasons else None,
        closed.pair_id,
    )
    return True


def _reason(step: Sibling) -> str:
    who = "The judge" if step.kind == Step.Kind.JUDGEMENT else f"The {step.side}'s answer"
    return f"{who} failed: {step.error.rstrip('.')}."
