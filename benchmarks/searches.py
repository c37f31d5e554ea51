"""How often `improve` and `trim` are right, by seeded simulation: python -m benchmarks.searches"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.simulation import SCORINGS, TASK_SPREAD, World, automatic, grade, samples
from benchmarks.targets import Targets
from benchmarks.uneven_suites import followed_up
from judges import broken_tasks, choosing
from judges.choosing import CHOICE_ROUNDS, MOST_EDITS, Cut, Goal
from judges.rates import rate

TASKS = 40
SECTIONS = 6
SEARCHES = 2500
# These are two answers, and a judgement in each order or a grade for each answer.
CALLS_OF_A_PAIR = 4

Check = Callable[[str, float], None]


class Ending(NamedTuple):
    # These are the numbers of the proposed edit, or of the sections that the proposal leaves out.
    proposed: frozenset[int]
    # This is the number of the edit or the section that has the lift.
    planted: int
    calls: int


class Search:
    """One suite, with ids of its own, and the calls that a search on it has bought."""

    def __init__(self, world: World, random: np.random.Generator) -> None:
        self.world, self.random, self.score = world, random, SCORINGS[world.scoring][0]
        suite = random.integers(2**63)
        ids = [f"{suite}-{task}" for task in range(world.tasks)]
        self.held_out = np.array([choosing.is_held_out(each) for each in ids])
        self.seen = ~self.held_out
        self.is_refused = bool(
            self.held_out.sum() < choosing.FEWEST_HELD_OUT
            or self.seen.sum() < choosing.FEWEST_TO_CHOOSE_ON
        )
        # Every trial is set against these same answers of the current version, and their grades.
        self.current = random.normal(size=(CHOICE_ROUNDS, self.seen.sum()))
        self.grades = grade(self.current, random) if world.scoring == "graded" else None
        self.shared_calls = 1 if self.grades is None else 2
        self.calls = 0 if self.is_refused else self.current.size * self.shared_calls

    def trial(self, lifts: np.ndarray) -> float:
        """Give the mean score of a candidate on the tasks for choosing."""
        self.calls += self.current.size * (CALLS_OF_A_PAIR - self.shared_calls)
        candidate = self.random.normal(size=self.current.shape) + lifts[self.seen]
        if self.grades is None:
            return float(self.score(self.current, candidate, self.random).mean())
        return float((grade(candidate, self.random) - self.grades).mean())

    def proves(self, goal: Goal, lifts: np.ndarray) -> bool:
        tasks, scale = int(self.held_out.sum()), self.world.scale
        limit = goal.most_proof_rounds(tasks)
        shape = (limit + broken_tasks.most_extra_pairs(tasks), tasks)
        current, candidate = self.random.normal(size=shape), self.random.normal(size=shape)
        scores = self.score(current, candidate + lifts[self.held_out], self.random)
        rounds, interval = automatic(
            next(samples(scores[np.newaxis, :limit])), scale, goal.gate, limit
        )
        if interval.high < 0 and broken_tasks.is_widespread(scores[:rounds].T.tolist(), scale):
            self.calls += CALLS_OF_A_PAIR * rounds * tasks
            return False
        tallies = followed_up(scores.T.tolist(), rounds, scale)
        self.calls += CALLS_OF_A_PAIR * sum(tally.pairs for tally in tallies.values())
        # A task that the extra pairs left undecided may be broken, so it blocks a proposal too.
        is_blind = broken_tasks.suspects(tallies)
        return goal.gate.passes(interval, scale) and not (is_blind or broken_tasks.broken(tallies))


def improve(search: Search, lift: float, *, drawn_freely: bool = False) -> Ending:
    """Each edit suits other tasks. Drawn freely, their deviations need not cancel in the suite."""
    world, random = search.world, search.random
    planted = int(random.integers(MOST_EDITS))
    if search.is_refused:
        return Ending(frozenset(), planted, search.calls)
    lifts = random.permuted(np.tile(world.deviations, (MOST_EDITS, 1)), axis=1)
    if drawn_freely:
        lifts = random.normal(0, TASK_SPREAD, lifts.shape)
    lifts[planted] += lift
    # The survey and the writer only cost calls here, as the edits' lifts are given. The survey
    # shares the current version's answers with the trials, but not their grades.
    search.calls += search.current.size * (CALLS_OF_A_PAIR - 1) + 1
    best = choosing.best_edit(dict(enumerate(map(search.trial, lifts))))
    stands = best is not None and search.proves(Goal.IMPROVE, lifts[best])
    return Ending(frozenset([best] if stands else []), planted, search.calls)


def trim(search: Search, lift: float) -> Ending:
    """The sections are equally long, and all but one do nothing."""
    world, scale = search.world, search.world.scale
    planted = int(search.random.integers(SECTIONS))
    if search.is_refused:
        return Ending(frozenset(), planted, search.calls)
    loss = -(lift + world.deviations)
    effects: dict[Cut, float] = {}
    cuts = [frozenset([section]) for section in range(SECTIONS)]
    while cuts:
        effects |= {cut: search.trial(loss * (planted in cut)) for cut in cuts}
        cuts = choosing.cuts_to_try(effects, scale)
    best = choosing.best_cut(effects, dict.fromkeys(range(SECTIONS), 1), scale)
    stands = best is not None and search.proves(Goal.TRIM, loss * (planted in best))
    return Ending(best if stands else frozenset(), planted, search.calls)


def endings(procedure: Callable[[Search], Ending], world: World, count: int) -> list[Ending]:
    random = np.random.default_rng(0)
    return [procedure(Search(world, random)) for _ in range(count)]


def best_of_all_looks_better(world: World, count: int) -> list[bool]:
    """Try edits that do nothing on every task, and take the best if its mean is above zero."""
    random = np.random.default_rng(0)
    shape = (count, MOST_EDITS, CHOICE_ROUNDS, world.tasks)
    current = np.broadcast_to(random.normal(size=(count, 1, *shape[2:])), shape)
    edited = random.normal(size=shape) + world.deviations
    means = SCORINGS[world.scoring][0](current, edited, random).mean(axis=(2, 3))
    return (means.max(axis=1) > 0).tolist()


def _show(name: str, cases: Sequence[bool], check: Check | None = None) -> None:
    found = rate([case] for case in cases)
    name = f"    {name}, percent (95% interval {100 * found.low:.1f} to {100 * found.high:.1f})"
    if check:
        check(name, 100 * found.share)
    else:
        print(f"{name}: {100 * found.share:.3g}")


def _searched(name: str, procedure: Callable[[Search], Ending], world: World) -> list[Ending]:
    found = endings(procedure, world, SEARCHES)
    calls = [each.calls for each in found]
    print(f"  {name}: {fmean(calls):,.0f} calls on average, and {max(calls):,} at worst")
    return found


def report_improve(world: World, targets: Targets) -> None:
    found = _searched("improve, no edit is better", partial(improve, lift=0), world)
    at_most = partial(targets.at_most, target=2.5)
    _show("one is proposed", [bool(each.proposed) for each in found], at_most)
    _show("the best of five on all tasks would be", best_of_all_looks_better(world, SEARCHES))
    if world.unequal:
        freely = partial(improve, lift=0, drawn_freely=True)
        found = _searched("improve, none is better on tasks like these", freely, world)
        _show("one is proposed", [bool(each.proposed) for each in found])
    found = _searched("improve, one edit has a lift of 1", partial(improve, lift=1), world)
    at_least = partial(targets.at_least, target=80)
    _show("it is proposed", [each.planted in each.proposed for each in found], at_least)


def report_trim(world: World, targets: Targets) -> None:
    for lift in (1, 0.5):
        found = _searched(f"trim, a section has a lift of {lift}", partial(trim, lift=lift), world)
        kept = [each.planted not in each.proposed for each in found]
        halved = [2 * len(each.proposed) > SECTIONS for each in found]
        for name, cases, target in (("it is kept", kept, 97), ("over half goes", halved, 80)):
            _show(name, cases, partial(targets.at_least, target=target) if lift == 1 else None)


def main() -> int:
    targets = Targets()
    for scoring, unequal in product(("pairwise", "graded"), (False, True)):
        print(f"{scoring}, {TASKS} {'unequal' if unequal else 'equal'} tasks")
        for report in (report_improve, report_trim):
            report(World(scoring, TASKS, unequal), targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
