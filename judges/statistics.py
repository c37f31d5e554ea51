"""Intervals for the mean score that stay valid when they are looked at after every round."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from judges.scores import Scale

LOOKS_AT_FULL_LEVEL = 10
# A task that always wins shows no spread, nor do tasks whose rare losses have not come yet. So the
# interval within tasks needs more caution than the pooled one. Both figures are set by simulation.
WITHIN_TASKS_LEVEL = 0.002
WITHIN_TASKS_PHANTOMS = 2.5
# However few they are, the pairs that an edit reached must rule out a loss of three margins.
LEAST_WEIGHT_OF_REACHED_PAIRS = 1 / 3


@dataclass(frozen=True)
class Sample:
    size: int
    mean: float
    sum_of_squares: float
    tasks: int = 1
    # These are the squared deviations of the scores from their own task's mean.
    squares_within_tasks: float = 0
    # So many of its pairs are ties by construction, as an edit never reached the model in them.
    exact_ties: int = 0
    # These are the other pairs, if it has both kinds.
    reached: "Sample | None" = None

    @classmethod
    def of(cls, scores_by_task: Sequence[Sequence[float]]) -> "Sample":
        scores = [score for task in scores_by_task for score in task]
        return cls(
            size=len(scores),
            mean=math.fsum(scores) / len(scores),
            sum_of_squares=_sum_of_squares(scores),
            tasks=len(scores_by_task),
            squares_within_tasks=math.fsum(map(_sum_of_squares, scores_by_task)),
        )

    def grown(self, size: int, more_tasks: int = 0) -> "Sample":
        """Give the sample at a larger size, supposing that its mean and spreads stay the same."""
        variance = self.sum_of_squares / max(self.size - 1, 1)
        repeats = self.size - self.tasks
        within = self.squares_within_tasks / repeats if repeats else variance
        tasks = min(self.tasks + more_tasks, size)
        grown = Sample(size, self.mean, variance * (size - 1), tasks, within * (size - tasks))
        if not self.exact_ties:
            return grown
        reached = self.reached and self.reached.grown(max(1, self.reached.size * size // self.size))
        return grown.with_exact_ties(reached)

    def with_exact_ties(self, reached: "Sample | None") -> "Sample":
        """Say that all its pairs are exact ties, apart from these."""
        ties = self.size - (reached.size if reached else 0)
        return replace(self, exact_ties=ties, reached=reached) if ties else self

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


# This gives a sample's effect, at the look after so many rounds.
Estimator = Callable[[Sample, Scale, int], Effect]


def pooled_effect(sample: Sample, scale: Scale, rounds: int) -> Effect:
    """Count every deviation from the mean as noise, those between tasks too."""
    return _around(sample.mean, _pooled_reach(sample, scale, rounds), scale)


def suite_effect(sample: Sample, scale: Scale, rounds: int) -> Effect:
    """Take the narrower of the pooled interval and the one from the spread within tasks.

    Every round has the same tasks, so how they differ is no noise in the suite's mean. Where they
    hardly differ, or have not been repeated yet, the pooled interval is the narrower.
    """
    reach = min(_pooled_reach(sample, scale, rounds), _reach_within_tasks(sample, scale, rounds))
    interval = _around(sample.mean, reach, scale)
    return _beside_exact_ties(interval, sample, scale, rounds) if sample.exact_ties else interval


def _beside_exact_ties(plain: Effect, sample: Sample, scale: Scale, rounds: int) -> Effect:
    """Exact ties narrow an interval, and show nothing of what an edit does where it is met.

    The suite's effect has the sign of the reached pairs', so they alone decide which side of zero
    each end lies on. That is still one test, with one error rate.
    """
    share = 1 - sample.exact_ties / sample.size
    own = Effect(0, -scale.limit, scale.limit)
    if sample.reached:
        own = suite_effect(replace(sample.reached, mean=sample.mean / share), scale, rounds)

    def lower_end(of_all: float, of_reached: float) -> float:
        if of_reached > 0:
            return min(of_reached * share, of_all if of_all > 0 else math.inf)
        # Weighed by their share alone, a real loss in a few tasks would easily pass for safe.
        return min(of_all, of_reached * max(math.sqrt(share), LEAST_WEIGHT_OF_REACHED_PAIRS))

    return Effect(sample.mean, lower_end(plain.low, own.low), -lower_end(-plain.high, -own.high))


def _pooled_reach(sample: Sample, scale: Scale, rounds: int) -> float:
    if sample.size == 1:
        return math.inf
    error = math.sqrt(sample.cautious_variance(scale) / sample.size)
    return t_quantile(sample.size - 1, _level_at(scale.level, rounds)) * error


def _reach_within_tasks(sample: Sample, scale: Scale, rounds: int) -> float:
    freedom = sample.size - sample.tasks
    if not freedom:
        return math.inf
    variance = (sample.squares_within_tasks + WITHIN_TASKS_PHANTOMS * scale.limit**2) / freedom
    error = math.sqrt(variance / sample.size)
    return t_quantile(freedom, _level_at(WITHIN_TASKS_LEVEL, rounds)) * error


def _around(mean: float, reach: float, scale: Scale) -> Effect:
    return Effect(mean, max(mean - reach, -scale.limit), min(mean + reach, scale.limit))


def _level_at(level: float, rounds: int) -> float:
    """Give the error level of a look. It shrinks for later ones, so the total stays bounded."""
    if rounds <= LOOKS_AT_FULL_LEVEL:
        return level
    return level * (LOOKS_AT_FULL_LEVEL / 2 / rounds) ** 2


def _sum_of_squares(scores: Sequence[float]) -> float:
    mean = math.fsum(scores) / len(scores)
    return math.fsum((score - mean) ** 2 for score in scores)


@lru_cache(maxsize=4096)
def t_quantile(freedom: int, level: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 1 - level))
