"""The gates, whether another round is worth its price, and what would settle an open question."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from enum import StrEnum

from judges.doubts import Doubt
from judges.scores import Scale
from judges.statistics import Effect, Estimator, Sample
from judges.verdicts import Assessment, Verdict, verdict_of

# Before a run gives up, it allows that the mean may still drift by this many standard errors.
PLAUSIBLE_DRIFT = 2
FURTHEST_ROUND_FORESEEN = 100
MOST_TASKS_FORESEEN = 2000
# A skill that does nothing passes prove-safe most of the time from about this many pairs on.
PAIRS_TO_PROVE_SAFE = 150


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

    def lets_through(self, found: Assessment, scale: Scale) -> bool:
        """Harm that a doubt keeps out of the verdict still passes no gate."""
        is_withdrawn = found.shows_harm and found.verdict is not Verdict.HURTS
        return not is_withdrawn and self.passes(found.bounds, scale)


class Stop(StrEnum):
    SETTLED = "settled"
    OUT_OF_REACH = "out-of-reach"
    ROUND_LIMIT = "round-limit"
    MAX_COST = "max-cost"
    INCOMPLETE = "incomplete"
    TOPPED_UP = "topped-up"
    BLIND_SPOT = "blind-spot"


@dataclass(frozen=True)
class Settling:
    """More rounds or more tasks would each settle a run. None means no sensible number would."""

    more_rounds: int | None
    # This supposes as many rounds as there are now.
    more_tasks: int | None


@dataclass(frozen=True)
class StoppingRule:
    effect: Estimator
    scale: Scale
    gate: Gate | None
    # A run with a lasting blind spot can still show a difference, but never that there is none.
    is_blind: bool = False

    def is_settled(self, interval: Effect) -> bool:
        is_safe = Gate.PROVE_SAFE.passes(interval, self.scale)
        if self.gate is Gate.PROVE_SAFE:
            return is_safe or interval.high < -self.scale.margin
        if self.gate is Gate.BLOCK_HARM and is_safe:
            return True
        verdict = verdict_of(interval, self.scale)
        if verdict is Verdict.NO_EFFECT:
            return not self.is_blind
        return verdict is not Verdict.UNPROVEN

    def why_end(self, found: Assessment, rounds: int, limit: int) -> Stop | None:
        """Go on while the scores, or a doubt that keeps their result open, may yet be settled."""
        assert found.sample
        stop = self.why_stop(found.sample, rounds, limit)
        if stop is not Stop.SETTLED:
            return stop
        stops = [
            self.why_stop(doubt.sample, rounds, limit) if doubt.sample else Stop.BLIND_SPOT
            for doubt in self.open_doubts(found)
        ]
        # One doubt that can never be settled is enough to keep the result open.
        for_good = (each for each in stops if each not in (None, Stop.SETTLED))
        return next(for_good, None if None in stops else Stop.SETTLED)

    def open_doubts(self, found: Assessment) -> list[Doubt]:
        """Give those that overturn what the scores alone would settle."""
        effect = found.effect
        if effect is None or not self.is_settled(effect):
            return []
        widened = {doubt: doubt.widening(effect, own) for doubt, own in found.doubts.items()}
        return [doubt for doubt, interval in widened.items() if not self.is_settled(interval)]

    def why_stop(self, sample: Sample, rounds: int, limit: int) -> Stop | None:
        """Say why the run should stop, or give None to add a round."""
        interval = self.effect(sample, self.scale, rounds)
        if self.is_blind and self.gate is Gate.PROVE_SAFE:
            return Stop.BLIND_SPOT
        if self.is_settled(interval):
            return Stop.SETTLED
        if verdict_of(interval, self.scale) is Verdict.NO_EFFECT:
            return Stop.BLIND_SPOT
        if rounds >= limit:
            return Stop.ROUND_LIMIT
        return None if self._may_settle(sample, rounds, limit) else Stop.OUT_OF_REACH

    def settling(self, sample: Sample, tasks: int, rounds: int) -> Settling:
        def would_settle(more_tasks: int, more_rounds: int) -> bool:
            size = sample.size * (tasks + more_tasks) * (rounds + more_rounds) // (tasks * rounds)
            grown = sample.grown(size, more_tasks)
            return self.is_settled(self.effect(grown, self.scale, rounds + more_rounds))

        further = range(1, FURTHEST_ROUND_FORESEEN - rounds + 1)
        more_rounds = next((more for more in further if would_settle(0, more)), None)
        extra = range(1, MOST_TASKS_FORESEEN - tasks + 1)
        place = bisect_left(extra, True, key=lambda more: would_settle(more, 0))
        return Settling(more_rounds, extra[place] if place < len(extra) else None)

    def _may_settle(self, sample: Sample, rounds: int, limit: int) -> bool:
        """Say whether any mean that the last round might plausibly end on would settle the run."""
        final = sample.grown(sample.size * limit // rounds)
        variance = sample.cautious_variance(self.scale)
        drift = PLAUSIBLE_DRIFT * math.sqrt(variance * (1 / sample.size - 1 / final.size))
        lowest, highest = sample.mean - drift, sample.mean + drift
        nearest_zero = min(max(0, lowest), highest)
        endings = (replace(final, mean=mean) for mean in (highest, lowest, nearest_zero))
        return any(self.is_settled(self.effect(ending, self.scale, limit)) for ending in endings)
