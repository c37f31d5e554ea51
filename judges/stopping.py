"""The gates, and whether another round is worth its price."""

import math
from enum import StrEnum

from judges.scores import Scale
from judges.statistics import Effect, Sample, effect
from judges.verdicts import Verdict, verdict_of

# How far the mean is allowed to drift yet, in standard errors, before a run gives up.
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
    """None means: add a round."""
    if is_settled(effect(sample, scale, rounds), scale, gate):
        return Stop.SETTLED
    if rounds >= limit:
        return Stop.ROUND_LIMIT
    return None if _may_settle(sample, scale, gate, rounds, limit) else Stop.OUT_OF_REACH


def _may_settle(sample: Sample, scale: Scale, gate: Gate | None, rounds: int, limit: int) -> bool:
    """Whether any mean that the last round might plausibly end on would settle it."""
    final = sample.grown(sample.size * limit // rounds)
    variance = sample.cautious_variance(scale)
    drift = PLAUSIBLE_DRIFT * math.sqrt(variance * (1 / sample.size - 1 / final.size))
    lowest, highest = sample.mean - drift, sample.mean + drift
    nearest_zero = min(max(0, lowest), highest)
    endings = (
        Sample(final.size, mean, final.sum_of_squares) for mean in (highest, lowest, nearest_zero)
    )
    return any(is_settled(effect(ending, scale, limit), scale, gate) for ending in endings)
