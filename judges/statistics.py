"""An interval for the mean score that stays valid when it is looked at after every round."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from judges.scores import Scale

LOOKS_AT_FULL_LEVEL = 10


@dataclass(frozen=True)
class Sample:
    size: int
    mean: float
    sum_of_squares: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Sample":
        mean = math.fsum(scores) / len(scores)
        return cls(len(scores), mean, math.fsum((score - mean) ** 2 for score in scores))

    def grown(self, size: int) -> "Sample":
        """Give the sample at a larger size, supposing that its mean and spread stay the same."""
        return Sample(size, self.mean, self.sum_of_squares / max(self.size - 1, 1) * (size - 1))

    def cautious_variance(self, scale: Scale) -> float:
        """Give the variance with one phantom deviation of the whole scale added.

        Judges' scores are lumpy, so a few equal ones must not pass for certainty.
        """
        return (self.sum_of_squares + scale.limit**2) / max(self.size - 1, 1)


@dataclass(frozen=True)
class Effect:
    mean: float
    low: float
    high: float


def effect(sample: Sample, scale: Scale, rounds: int) -> Effect:
    if sample.size == 1:
        return Effect(sample.mean, -scale.limit, scale.limit)
    error = math.sqrt(sample.cautious_variance(scale) / sample.size)
    reach = t_quantile(sample.size - 1, _level(scale, rounds)) * error
    low, high = sample.mean - reach, sample.mean + reach
    return Effect(sample.mean, max(low, -scale.limit), min(high, scale.limit))


def _level(scale: Scale, rounds: int) -> float:
    """Give the error level of a look. It shrinks for later ones, so the total stays bounded."""
    if rounds <= LOOKS_AT_FULL_LEVEL:
        return scale.level
    return scale.level * (LOOKS_AT_FULL_LEVEL / 2 / rounds) ** 2


@lru_cache(maxsize=4096)
def t_quantile(freedom: int, level: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 1 - level))
