"""The gates, whether another round is worth its price, and what would settle an open question."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from enum import StrEnum

from judges.scores import Scale
from judges.statistics import Effect, Sample, effect
from judges.verdicts import Verdict, verdict_of

# Before a run gives up, it allows that the mean may still drift by this many standard errors.
PLAUSIBLE_DRIFT = 2


class Gate(StrEnum):
    BLOCK_HARM = "block-harm"
    PROVE_SAFE = "prove-safe"
    PROVE_HELP = "prove-help"

    def passes(self, interval: Effect, scale: Scale) -> bool:
        match self:
            case Gate.BLOCK_HARM:
                return verdict_of(interval, scale) is not Verdict.HURTS
            case Gate.PROVE_SAFE:
                return interval.low > -scale.margin
            case Gate.PROVE_HELP:
                return verdict_of(interval, scale) is Verdict.HELPS


class Stop(StrEnum):
    SETTLED = "settled"
    OUT_OF_REACH = "out-of-reach"
    ROUND_LIMIT = "round-limit"
    MAX_COST = "max-cost"
    INCOMPLETE = "incomplete"
    TOPPED_UP = "topped-up"


def is_settled(interval: Effect, scale: Scale, gate: Gate | None) -> bool:
    is_safe = Gate.PROVE_SAFE.passes(interval, scale)
    if gate is Gate.PROVE_SAFE:
        return is_safe or interval.high < -scale.margin
    if gate is Gate.BLOCK_HARM and is_safe:
        return True
    return verdict_of(interval, scale) is not Verdict.UNPROVEN


def why_stop(
    sample: Sample, scale: Scale, gate: Gate | None, rounds: int, limit: int
) -> Stop | None:
    """Say why the run should stop, or give None to add a round."""
    if is_settled(effect(sample, scale, rounds), scale, gate):
        return Stop.SETTLED
    if rounds >= limit:
        return Stop.ROUND_LIMIT
    return None if _may_settle(sample, scale, gate, rounds, limit) else Stop.OUT_OF_REACH


def _may_settle(sample: Sample, scale: Scale, gate: Gate | None, rounds: int, limit: int) -> bool:
    """Say whether any mean that the last round might plausibly end on would settle the run."""
    final = sample.grown(sample.size * limit // rounds)
    variance = sample.cautious_variance(scale)
    drift = PLAUSIBLE_DRIFT * math.sqrt(variance * (1 / sample.size - 1 / final.size))
    lowest, highest = sample.mean - drift, sample.mean + drift
    nearest_zero = min(max(0, lowest), highest)
    endings = (
        Sample(final.size, mean, final.sum_of_squares) for mean in (highest, lowest, nearest_zero)
    )
    return any(is_settled(effect(ending, scale, limit), scale, gate) for ending in endings)


FURTHEST_ROUND_FORESEEN = 100
MOST_TASKS_FORESEEN = 2000
# A skill that does nothing passes prove-safe most of the time from about this many pairs on.
PAIRS_TO_PROVE_SAFE = 150


@dataclass(frozen=True)
class Settling:
    """More rounds or more tasks would each settle a run. None means no sensible number would."""

    more_rounds: int | None
    # This supposes as many rounds as there are now.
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
