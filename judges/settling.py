"""What it would take to settle an open question, if the scores go on as they began."""

from bisect import bisect_left
from dataclasses import dataclass

from judges.scores import Scale
from judges.statistics import Sample, effect
from judges.stopping import Gate, is_settled

FURTHEST_ROUND_FORESEEN = 100
MOST_TASKS_FORESEEN = 2000
# A skill that does nothing passes prove-safe most of the time from about this many pairs on.
PAIRS_TO_PROVE_SAFE = 150


@dataclass(frozen=True)
class Settling:
    """Two ways to the same end. None means that no sensible amount would do."""

    more_rounds: int | None
    # At as many rounds as there are now.
    more_tasks: int | None


def settling(sample: Sample, scale: Scale, gate: Gate | None, tasks: int, rounds: int) -> Settling:
    def would_settle(all_tasks: int, all_rounds: int) -> bool:
        size = sample.size * all_tasks * all_rounds // (tasks * rounds)
        return is_settled(effect(sample.grown(size), scale, all_rounds), scale, gate)

    further = range(1, FURTHEST_ROUND_FORESEEN - rounds + 1)
    more_rounds = next((more for more in further if would_settle(tasks, rounds + more)), None)
    extra = range(1, MOST_TASKS_FORESEEN - tasks + 1)
    place = bisect_left(extra, True, key=lambda more: would_settle(tasks + more, rounds))
    return Settling(more_rounds, extra[place] if place < len(extra) else None)
