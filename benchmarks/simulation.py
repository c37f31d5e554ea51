"""Simulated runs, scored, judged and stopped by the product's own code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq

from judges.methods import LATEST_METHOD, METHODS
from judges.scores import ASSERTIONS, GRADED, PAIRWISE, Scale
from judges.statistics import Effect, Sample
from judges.stopping import Gate, StoppingRule

METHOD = METHODS[LATEST_METHOD]
ROUND_LIMIT = 10
JUDGE_NOISE = 0.7
FIRST_POSITION_BONUS = 0.5
TIE_BELOW = 0.1
MARGINS, MARGIN_ODDS = (1, 2, 3), (0.15, 0.7, 0.15)
# Of the lifts, where tasks differ.
TASK_SPREAD = 0.8

Scoring = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def pairwise(baseline, candidate, random):
    def lead(first, second):
        seen = first - second + FIRST_POSITION_BONUS + random.normal(0, JUDGE_NOISE, first.shape)
        margin = random.choice(MARGINS, first.shape, p=MARGIN_ODDS)
        return np.sign(seen) * margin * (abs(seen) >= TIE_BELOW)

    return (lead(candidate, baseline) - lead(baseline, candidate)) / 2


def grade(quality, random):
    seen = quality + random.normal(0, JUDGE_NOISE, quality.shape)
    return np.round(np.clip(60 + 15 * seen, 0, 100))


def graded(baseline, candidate, random):
    return grade(candidate, random) - grade(baseline, random)


def checks(limit: float, *pass_rates: float) -> Scoring:
    """Checks that an answer passes when it is good enough; the baseline does at these rates."""
    bars = [NormalDist().inv_cdf(1 - rate) for rate in pass_rates]

    def score(baseline, candidate, random):
        gains = sum((candidate > bar).astype(int) - (baseline > bar) for bar in bars)
        return limit * gains / len(bars)

    return score


SCORINGS: dict[str, tuple[Scoring, Scale]] = {
    "pairwise": (pairwise, PAIRWISE),
    "graded": (graded, GRADED),
    "three assertions": (checks(3, 0.7, 0.5, 0.3), ASSERTIONS),
    # The hardest to bound: nearly every pair ties, and the rest are total losses.
    "one easy assertion": (checks(3, 0.99), ASSERTIONS),
    "one easy expectation": (checks(100, 0.99), GRADED),
}


def pass_or_fail(baseline, candidate, scale: Scale, shape, random) -> np.ndarray:
    """Score pairs whose arms pass each task at these rates."""
    passes = [(random.random(shape) < rates).astype(int) for rates in (baseline, candidate)]
    return scale.limit * (passes[1] - passes[0])


@dataclass(frozen=True)
class World:
    scoring: str
    tasks: int
    unequal: bool = False

    @property
    def scale(self) -> Scale:
        return SCORINGS[self.scoring][1]

    @property
    def deviations(self) -> np.ndarray:
        """How far each task's lift lies from the suite's, lowest first."""
        places = [NormalDist().inv_cdf((task + 0.5) / self.tasks) for task in range(self.tasks)]
        return TASK_SPREAD * self.unequal * np.array(places)

    def scores(self, lift: float, runs: int, seed: int, rounds: int = ROUND_LIMIT) -> np.ndarray:
        """By run, round and task."""
        random, shape = np.random.default_rng(seed), (runs, rounds, self.tasks)
        lifts = lift + self.deviations
        baseline, candidate = random.normal(size=shape), random.normal(size=shape) + lifts
        return SCORINGS[self.scoring][0](baseline, candidate, random)


@cache
def lift_for(world: World, mean_score: float, pairs: int = 1_000_000) -> float:
    """The lift at which the suite's true mean score is this."""
    runs = pairs // world.tasks
    return brentq(lambda lift: world.scores(lift, runs, 0, 1).mean() - mean_score, -5, 5, xtol=1e-3)


def samples(scores: np.ndarray) -> Iterator[list[Sample]]:
    """For each run, what is known after each round."""
    tasks, rounds = scores.shape[2], np.arange(1, scores.shape[1] + 1)
    sizes = tasks * rounds
    task_totals = scores.cumsum(axis=1)
    totals, squares = task_totals.sum(axis=2), (scores**2).sum(axis=2).cumsum(axis=1)
    pooled = np.maximum(squares - totals**2 / sizes, 0)
    within = np.maximum(squares - (task_totals**2).sum(axis=2) / rounds, 0)
    for means, sums, inner in zip(totals / sizes, pooled, within, strict=True):
        yield list(
            map(
                Sample, sizes.tolist(), means.tolist(), sums.tolist(), repeat(tasks), inner.tolist()
            )
        )


def looks(run: list[Sample], scale: Scale) -> list[Effect]:
    return [METHOD.effect(sample, scale, number) for number, sample in enumerate(run, start=1)]


def automatic(
    run: list[Sample], scale: Scale, gate: Gate | None, limit: int = ROUND_LIMIT
) -> tuple[int, Effect]:
    """The rounds that `--runs auto` takes, and the interval that it ends on."""
    rule = StoppingRule(METHOD.effect, scale, gate)
    for number, sample in enumerate(run, start=1):
        if rule.why_stop(sample, number, limit):
            return number, METHOD.effect(sample, scale, number)
    raise AssertionError("the round limit always stops a run")
