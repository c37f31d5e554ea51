"""`benchmarks.gates` reports on what is claimed of single tasks, and on the doubts of a verdict."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.simulation import METHOD, ROUND_LIMIT, World, automatic, lift_for, pairwise, samples
from benchmarks.targets import Targets
from benchmarks.uneven_suites import LIFT_OF_A_BROKEN_TASK, followed_up
from judges import broken_tasks, directions
from judges.broken_tasks import Tally
from judges.directions import Record
from judges.doubts import PairFacts
from judges.pairs import Side
from judges.scores import PAIRWISE, Scale
from judges.stopping import Gate, StoppingRule
from judges.verdicts import MOST_UNSCORED_PERCENT, Assessment, Verdict, assess

RUNS = 2000
SUITE_SIZES = (5, 10, 20, 50)
SCORINGS = ("pairwise", "graded", "three assertions")


class Lengths(NamedTuple):
    """The log of the ratio of lengths has this mean and spread, and sways the judge by `bias`."""

    mean: float
    spread: float
    bias: float

    @property
    def shorter(self) -> "Lengths":
        return self._replace(mean=-self.mean)

    @property
    def judged_fairly(self) -> "Lengths":
        return self._replace(bias=0)


# These fit the lengths and win rates of AlpacaEval 2.0's more verbose answers.
A_LITTLE_LONGER, MUCH_LONGER = Lengths(0.16, 0.22, 5), Lengths(0.62, 0.47, 2.4)
EQUALLY_LONG = Lengths(0, 0.3, 0)

# A run's pairs are by task, and then by round.
Pairs = list[list[PairFacts]]


def percent(cases: Iterator[object]) -> float:
    return 100 * fmean(map(bool, cases))


def _tallies_and_records(
    scores: np.ndarray, scale: Scale, rounds: int | None
) -> list[tuple[Tally, Record]]:
    """With no number of rounds, the run is automatic and buys extra pairs."""
    is_automatic = rounds is None
    rounds = rounds or automatic(next(samples(scores[np.newaxis, :ROUND_LIMIT])), scale, None)[0]
    regular = [Tally.of(task, scale) for task in scores[:rounds].T.tolist()]
    if not is_automatic:
        return [(each, Record(each)) for each in regular]
    tallies = followed_up(scores.T.tolist(), rounds, scale)
    broken = broken_tasks.broken(tallies)
    return [(tallies[n], Record(each, n in broken)) for n, each in enumerate(regular)]


def _runs(
    world: World, lift: float, count: int, seed: int, rounds: int | None
) -> Iterator[np.ndarray]:
    most = rounds or ROUND_LIMIT + broken_tasks.most_extra_pairs(world.tasks)
    return (world.scores(lift, 1, seed * count + run, most)[0] for run in range(count))


def false_directions(world: World, rounds: int | None, runs: int = RUNS) -> float:
    def has_a_direction(scores: np.ndarray) -> bool:
        tallies = (tally for tally, _ in _tallies_and_records(scores, world.scale, rounds))
        both_ways = (way for tally in tallies for way in (tally, tally.reversed()))
        return any(directions.is_worse(each, world.tasks) for each in both_ways)

    return percent(map(has_a_direction, _runs(world, 0, runs, 0, rounds)))


def _drops(before: np.ndarray, now: np.ndarray, scale: Scale, rounds: int | None) -> list[bool]:
    old, new = (_tallies_and_records(each, scale, rounds) for each in (before, now))
    records = [(a, b) for (_, a), (_, b) in zip(old, new, strict=True)]
    return [each == "worse" for each in directions.changes(records)]


def false_drops(world: World, lift: float, rounds: int | None, runs: int = RUNS) -> float:
    twice = zip(*(_runs(world, lift, runs, seed, rounds) for seed in (0, 1)), strict=True)
    return percent(any(_drops(*each, world.scale, rounds)) for each in twice)


def marks_when_broken(
    tasks: int, earlier_lift: float = 2, runs: int = RUNS
) -> Iterator[tuple[bool, bool]]:
    """For each run that confirms one task broken, say whether the run before had it mostly
    winning, and whether it is marked as a drop. Every other task keeps its lift of 1."""
    random = np.random.default_rng(tasks)
    shape = (ROUND_LIMIT + broken_tasks.most_extra_pairs(tasks), tasks)
    lifts = [np.array([own] + [1] * (tasks - 1)) for own in (earlier_lift, LIFT_OF_A_BROKEN_TASK)]
    for _ in range(runs):
        before, now = (
            pairwise(random.normal(size=shape), random.normal(size=shape) + lift, random)
            for lift in lifts
        )
        old, new = (_tallies_and_records(each, PAIRWISE, None)[0][1] for each in (before, now))
        if new.is_broken:
            yield old.mostly_won, _drops(before, now, PAIRWISE, None)[0]


def ending(pairs: Pairs, scale: Scale, gate: Gate | None) -> Assessment:
    """Give what `--runs auto` ends on."""
    rule = StoppingRule(METHOD.effect, scale, gate)
    for rounds in range(1, ROUND_LIMIT + 1):
        found = assess([task[:rounds] for task in pairs], scale, rounds, METHOD.effect)
        if found.verdict is Verdict.INCOMPLETE or rule.why_end(found, rounds, ROUND_LIMIT):
            break
    return found


def passes(runs: Iterator[Pairs], gate: Gate, scale: Scale = PAIRWISE) -> float:
    endings = (ending(pairs, scale, gate) for pairs in runs)
    return percent(
        each.verdict is not Verdict.INCOMPLETE and gate.lets_through(each, scale)
        for each in endings
    )


def gets(runs: Iterator[Pairs], verdict: Verdict) -> float:
    return percent(ending(pairs, PAIRWISE, None).verdict is verdict for pairs in runs)


def hiding_losses(world: World, margins: float, runs: int = RUNS) -> Iterator[Pairs]:
    """Each round's worst losses go unscored, as many as leave the run complete."""
    lift = lift_for(world, margins * world.scale.margin)
    for scores in world.scores(lift, runs, 4):
        pairs: Pairs = [[] for _ in range(world.tasks)]
        hidden = 0
        for number, row in enumerate(scores, start=1):
            room = number * world.tasks * MOST_UNSCORED_PERCENT // 100 - hidden
            worst = [task for task in np.argsort(row)[:room].tolist() if row[task] < 0]
            hidden += len(worst)
            for task, score in enumerate(row.tolist()):
                lost = PairFacts(None, blamed=[Side.CANDIDATE])
                pairs[task].append(lost if task in worst else PairFacts(score))
        yield pairs


def with_lengths(
    lengths: Lengths, lift: float, tasks: int = 20, runs: int = RUNS, *, is_told: bool = True
) -> Iterator[Pairs]:
    """Where the statistics are not told the lengths, they go without the control."""
    random, shape = np.random.default_rng(5), (tasks, ROUND_LIMIT)
    for _ in range(runs):
        ratios = random.normal(lengths.mean, lengths.spread, shape)
        candidate = random.normal(size=shape) + lift + lengths.bias * ratios
        scores = pairwise(random.normal(size=shape), candidate, random)
        yield [
            [PairFacts(score, (), (), ratio if is_told else None) for score, ratio in task]
            for task in np.stack([scores, ratios], axis=-1).tolist()
        ]


def report_tasks(targets: Targets) -> None:
    worlds = [World(*each) for each in product(SCORINGS, SUITE_SIZES)]
    rates = [false_directions(*each) for each in product(worlds, (1, 3, 5, 10, None))]
    targets.at_most("a placebo, any task better or worse, percent", max(rates), 5)
    uneven = [World("pairwise", tasks, unequal=True) for tasks in SUITE_SIZES]
    rates = [false_drops(*each, RUNS // 2) for each in product(uneven, (0, 1), (3, 10, None))]
    targets.at_most("an unchanged skill, any drop marked, percent", max(rates), 5)
    suites = [list(marks_when_broken(tasks)) for tasks in (6, 12, 20)]
    marked = min(percent(mark for had_won, mark in each if had_won) for each in suites)
    targets.at_least("a task that was seen to win is broken, marked, percent", marked, 90)
    marked = min(percent(mark for _, mark in each) for each in suites)
    print(f"the same for a lift of 2, whatever its earlier run showed: {marked:.1f}")
    unchanged = (marks_when_broken(tasks, LIFT_OF_A_BROKEN_TASK) for tasks in (6, 12, 20))
    marked = max(percent(mark for _, mark in each) for each in unchanged)
    targets.at_most("a task that was broken all along, marked, percent", marked, 5)


def report_lost(targets: Targets) -> None:
    worlds = [World(*each) for each in product(SCORINGS, (10, 20, 50))]
    for name, gate, margins in (("helps", Gate.PROVE_HELP, 0), ("safe", Gate.PROVE_SAFE, -1)):
        rates = [passes(hiding_losses(each, margins), gate, each.scale) for each in worlds]
        targets.at_most(f"losses go unscored, false {name}, percent", max(rates), 2.5)


def report_length(targets: Targets) -> None:
    for name, lengths in (("a little", A_LITTLE_LONGER), ("much", MUCH_LONGER)):
        longer, shorter = f"{name} longer", f"{name} shorter"
        targets.at_most(f"only {longer}, helps", gets(with_lengths(lengths, 0), Verdict.HELPS), 10)
        hurts = gets(with_lengths(lengths.shorter, 0), Verdict.HURTS)
        targets.at_most(f"only {shorter}, hurts", hurts, 10)
        for judge, seen in (("biased", lengths), ("fair", lengths.judged_fairly)):
            found = gets(with_lengths(seen, 1), Verdict.HELPS)
            targets.at_least(f"a lift of 1, {longer}, {judge} judge, found", found, 90)
        for edit, seen in ((shorter, lengths.shorter), (longer, lengths)):
            safe = passes(with_lengths(seen, -1), Gate.PROVE_SAFE)
            targets.at_most(f"a lift of −1, {edit}, passes prove-safe", safe, 2.5)
            blocked = 100 - passes(with_lengths(seen, -1), Gate.BLOCK_HARM)
            print(f"a lift of −1, {edit}, is blocked by block-harm: {blocked:.1f}")


def report_equal(targets: Targets) -> None:
    """The control must cost next to nothing where the arms' lengths differ only by chance."""
    cases = ((Gate.PROVE_HELP, 1, 5), (Gate.BLOCK_HARM, -1, 5), (Gate.PROVE_SAFE, 0, 10))
    for gate, lift, tasks in (*cases, (Gate.PROVE_SAFE, 0, 20)):
        told, untold = (
            passes(with_lengths(EQUALLY_LONG, lift, tasks, is_told=each), gate)
            for each in (True, False)
        )
        targets.at_most(f"{gate}, lift {lift}, {tasks} tasks, power lost", abs(untold - told), 2)
    blocked = 100 - passes(with_lengths(EQUALLY_LONG, 0, runs=5 * RUNS), Gate.BLOCK_HARM)
    targets.at_most("no change, 20 tasks, blocked", blocked, 2.5)
