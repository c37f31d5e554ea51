"""`benchmarks.gates` reports on these suites, whose effect sits in a few tasks."""

import csv
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.simulation import ROUND_LIMIT, automatic, looks, pairwise, pass_or_fail, samples
from judges import broken_tasks
from judges.broken_tasks import Tally
from judges.scores import ASSERTIONS, GRADED, PAIRWISE, Scale
from judges.stopping import Gate

PASS_OR_FAIL = {"a judge's grades": GRADED, "assertions alone": ASSERTIONS}
# A few trials cannot show that a task is never or always passed.
RATE_BOUNDS = (0.03, 0.97)
USUAL_PASS_RATE = 0.85
LIFT_OF_A_BROKEN_TASK = -3

# This is a made-up population in the shape of real agents' results: the pass rates without and
# with a skill, and the share of the tasks that have them.
TYPICAL_TASKS = {
    (0.0, 0.0): 0.37,
    (1.0, 1.0): 0.02,
    (0.0, 1.0): 0.16,
    (0.0, 0.65): 0.11,
    (0.0, 0.35): 0.13,
    (0.45, 0.75): 0.08,
    (0.35, 0.35): 0.04,
    (0.45, 0.1): 0.09,
}


def typical_rates() -> np.ndarray:
    counts = [round(100 * share) for share in TYPICAL_TASKS.values()]
    return np.repeat(list(TYPICAL_TASKS), counts, axis=0)


def rates_in(file: Path) -> np.ndarray:
    """Read measured pass rates, from a CSV file with the columns without_pct and with_pct."""
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = [(row["without_pct"], row["with_pct"]) for row in csv.DictReader(lines)]
    return np.array(rows, dtype=float) / 100


def power(rates: np.ndarray, scale: Scale, runs: int) -> tuple[float, float]:
    """The percentage of 10-task suites with a lift of 10 points or more that is proved, and the
    mean number of rounds."""
    random = np.random.default_rng(0)
    suites = np.clip(random.choice(rates, (runs, 10)), *RATE_BOUNDS)
    suites = suites[(suites[..., 1] - suites[..., 0]).mean(axis=1) >= 0.1][:, np.newaxis]
    shape = (len(suites), ROUND_LIMIT, 10)
    scores = pass_or_fail(suites[..., 0], suites[..., 1], scale, shape, random)
    ends = [automatic(run, scale, Gate.PROVE_HELP) for run in samples(scores)]
    return 100 * fmean(interval.low > 0 for _, interval in ends), fmean(n for n, _ in ends)


def false_helps(tasks: int, winners: int, scale: Scale, runs: int, rounds: int) -> float:
    """The percentage that ever say `helps`, when a few tasks always win and the rest lose just
    often enough for a true mean of zero."""
    losers = tasks - winners
    baseline = np.array([0] * winners + [1] * losers)
    candidate = np.array([1] * winners + [1 - winners / losers] * losers)
    random = np.random.default_rng(tasks)
    scores = pass_or_fail(baseline, candidate, scale, (runs, rounds, tasks), random)
    return 100 * fmean(any(each.low > 0 for each in looks(run, scale)) for run in samples(scores))


class StrictGate(NamedTuple):
    """All are in percent."""

    named: float
    blocked: float
    more_calls: float


def strict_gate(
    tasks: int, scale: Scale, runs: int, *, breaks_one: bool, pass_rate: float = USUAL_PASS_RATE
) -> StrictGate:
    """Put an edit through `block-harm --strict`. It breaks the first task, or changes none."""
    named = blocked = pairs = extra = 0
    for scores in _edits(tasks, scale, runs, breaks_one, pass_rate):
        rounds, interval = automatic(
            next(samples(scores[np.newaxis, :ROUND_LIMIT])), scale, Gate.BLOCK_HARM
        )
        if interval.high < 0 and broken_tasks.is_widespread(scores[:rounds].T.tolist(), scale):
            blocked += 1
            continue
        tallies = followed_up(scores.T.tolist(), rounds, scale)
        broken = broken_tasks.broken(tallies)
        named += 0 in broken
        blocked += bool(interval.high < 0 or broken or broken_tasks.suspects(tallies))
        pairs += rounds * tasks
        extra += sum(tally.pairs - rounds for tally in tallies.values())
    return StrictGate(100 * named / runs, 100 * blocked / runs, 100 * extra / pairs)


def _edits(
    tasks: int, scale: Scale, runs: int, breaks_one: bool, pass_rate: float
) -> Iterator[np.ndarray]:
    random = np.random.default_rng(tasks)
    shape = (ROUND_LIMIT + broken_tasks.most_extra_pairs(tasks), tasks)
    is_broken = breaks_one * (np.arange(tasks) == 0)
    for _ in range(runs):
        if scale is PAIRWISE:
            baseline, candidate = random.normal(size=shape), random.normal(size=shape)
            yield pairwise(baseline, candidate + LIFT_OF_A_BROKEN_TASK * is_broken, random)
        else:
            yield pass_or_fail(pass_rate, pass_rate * (1 - is_broken), scale, shape, random)


def followed_up(scores_by_task: list[list[float]], rounds: int, scale: Scale) -> dict[int, Tally]:
    bought = [0] * len(scores_by_task)
    while True:
        tallies = {
            task: Tally.of(scores[: rounds + bought[task]], scale)
            for task, scores in enumerate(scores_by_task)
        }
        if not (wanted := broken_tasks.extra_pairs(tallies, sum(bought))):
            return tallies
        for task in wanted:
            bought[task] += 1
