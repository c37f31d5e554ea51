"""A finished run that is set going again keeps its result aside, so that a cancel gives it back.

The calls that were made meanwhile stay stored and booked, and asking again reuses them.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import Max

from evals.models import EarlierResult, Pair, Run, Step

_OF_THE_RUN = (
    *("rounds", "pair_count", "pairs_laid_out", "step_count", "steps_closed"),
    *("verdict", "exit_code", "stopped_because", "lost_to_outage", "headline"),
    *("effect_mean", "effect_low", "effect_high", "stored_blind_spots", "broken_tasks"),
)
_OF_A_PAIR = ("outcome", "unscored_reason")
_OF_A_STEP = ("state", "result", "error", "failure", "rejection", "lease", "leased_until")
ROWS_AT_A_TIME = 200


def keep(run: Run) -> None:
    """Note all that added rounds or a retry can change. The caller holds the run's row."""
    if run.status != Run.Status.DONE:
        return
    undone = run.steps.exclude(state=Step.State.DONE)
    data = {
        "run": {name: getattr(run, name) for name in _OF_THE_RUN},
        "last_pair": run.pairs.aggregate(last=Max("pk", default=0))["last"],
        "pairs": list(run.pairs.exclude(unscored_reason="").values("id", *_OF_A_PAIR)),
        "steps": list(undone.values("id", *_OF_A_STEP)),
    }
    EarlierResult(run=run, data=data).save()


def forget(run: Run) -> None:
    EarlierResult.objects.filter(run=run).delete()


def restore(runs: Sequence[Run]) -> list[Run]:
    """Put back those that had a result, and give them. The caller holds their rows."""
    kept = dict(EarlierResult.objects.filter(run__in=runs).values_list("run", "data"))
    restored = [run for run in runs if run.id in kept]
    for run in restored:
        _put_back(run, kept[run.id])
        forget(run)
    return restored


def _put_back(run: Run, data: dict[str, Any]) -> None:
    run.pairs.filter(pk__gt=data["last_pair"]).delete()
    # The update takes the lease of a step in flight, so its worker stores only the call.
    Step.objects.bulk_update([Step(**each) for each in data["steps"]], _OF_A_STEP, ROWS_AT_A_TIME)
    Pair.objects.bulk_update([Pair(**each) for each in data["pairs"]], _OF_A_PAIR, ROWS_AT_A_TIME)
    run.all_runs().update(**data["run"])
