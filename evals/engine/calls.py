"""The store of calls, which runs share."""

from datetime import timedelta

from django.utils import timezone

from evals.engine import sql
from evals.models import Call, Step

REUSED_FOR = timedelta(days=7)


def find(step: Step, key: str, sample: str) -> Call | None:
    """The step's own call, from before it was interrupted, or else one that another run bought.

    Of those, one that this attempt on these inputs has used comes first, so that running it again
    gives the same verdict whatever was sampled since.
    """
    run = step.run
    known = sql.rows(
        "SELECT made.id, used.id IS NOT NULL, created_at > %s FROM evals_call made"
        " LEFT JOIN evals_step_calls used ON used.call_id = made.id AND used.step_id = %s"
        " WHERE made.key = %s AND sample = %s AND usable ORDER BY created_at DESC",
        *(timezone.now() - REUSED_FOR, step.pk, key, sample),
    )
    own = [call_id for call_id, is_own, _ in known if is_own]
    recent = [call_id for call_id, _, is_recent in known if is_recent]
    if own:
        return Call.objects.defer("request").get(pk=own[0])
    if run.plan.options.fresh or not recent:
        return None
    borrowable = Call.objects.defer("request").filter(pk__in=recent).order_by("-created_at")
    familiar = borrowable.filter(steps__run__inputs=run.inputs, steps__run__attempt=run.attempt)
    call = (len(recent) > 1 and familiar.first()) or borrowable[0]
    _link(step, call)
    return call


def is_stored(call: Call) -> bool:
    return bool(sql.rows("SELECT 1 FROM evals_call WHERE id = %s", call.pk))


def store(step: Step, call: Call) -> None:
    # The step is gone if its skill was deleted meanwhile.
    if sql.changes(
        "UPDATE evals_step SET reserved = CASE WHEN lease = %s THEN 0 ELSE reserved END"
        " WHERE id = %s",
        *(step.lease, step.pk),
    ):
        sql.insert(call)
        _link(step, call)


def _link(step: Step, call: Call) -> None:
    sql.changes("INSERT INTO evals_step_calls (step_id, call_id) VALUES (%s, %s)", step.pk, call.pk)
