"""The gates' error rates, power and cost, by seeded simulation: python -m benchmarks.gates

Name parts to run only those: power, cost, point_gate, errors, uneven, broken, alerts, tasks, lost,
length, equal. Name a CSV file of measured pass rates to have `uneven` draw its suites from those.
"""

import sys
from itertools import product
from pathlib import Path
from statistics import fmean

from benchmarks import claims, uneven_suites
from benchmarks.simulation import SCORINGS, World, automatic, lift_for, looks, samples
from benchmarks.targets import Targets
from benchmarks.uneven_suites import PASS_OR_FAIL, USUAL_PASS_RATE, strict_gate
from judges.drift import has_dropped, rounds_for
from judges.scores import PAIRWISE
from judges.statistics import Sample
from judges.stopping import Gate

RUNS = 10_000
TOPPED_UP_TO = 30
SUITE_SIZES = (2, 3, 5, 10, 20, 50)
GATED_SIZES = (6, 12, 20)
WAYS = ("3 rounds", "auto", "topped up")
# Each error: the gate, the result that is wrong, and the true mean score in margins.
ERRORS = {
    "false helps": (Gate.PROVE_HELP, True, 0),
    "false block": (Gate.BLOCK_HARM, False, 0),
    "false safe": (Gate.PROVE_SAFE, True, -1),
}


def error_rates(world: World, error: str, runs: int = RUNS) -> list[float]:
    """In percent, for each of WAYS. Topping up stops at the first wrong result, the worst case."""
    gate, wrong, margins = ERRORS[error]
    scale, counts = world.scale, [0, 0, 0]
    lift = lift_for(world, margins * scale.margin)
    for run in samples(world.scores(lift, runs, world.tasks, TOPPED_UP_TO)):
        errs = [gate.passes(interval, scale) == wrong for interval in looks(run, scale)]
        counts[0] += errs[2]
        counts[1] += any(errs) and errs[automatic(run, scale, gate)[0] - 1]
        counts[2] += any(errs)
    return [100 * count / runs for count in counts]


def under_auto(world: World, lift: float, gate: Gate, runs: int = RUNS) -> tuple[float, float]:
    """The percentage of runs that pass the gate, and their mean number of rounds."""
    ends = [automatic(run, world.scale, gate) for run in samples(world.scores(lift, runs, 1))]
    passed = fmean(gate.passes(interval, world.scale) for _, interval in ends)
    return 100 * passed, fmean(rounds for rounds, _ in ends)


def report_errors(targets: Targets) -> None:
    print("The highest rate in percent, over suite sizes and equal or unequal task effects:")
    for scoring, error in product(SCORINGS, ERRORS):
        worlds = [World(scoring, *each) for each in product(SUITE_SIZES, (False, True))]
        rates = zip(*(error_rates(world, error) for world in worlds), strict=True)
        for way, by_world in zip(WAYS, rates, strict=True):
            targets.at_most(f"{scoring}, {error}, {way}", max(by_world), 2.5)


def report_power(targets: Targets) -> None:
    found, _ = under_auto(World("pairwise", 5), 1, Gate.PROVE_HELP)
    targets.at_least("a lift of 1 on 5 tasks is found, percent", found, 90)
    _, rounds = under_auto(World("pairwise", 10), 1, Gate.PROVE_HELP)
    targets.at_most("a lift of 1 on 10 tasks takes, in rounds", rounds, 4)
    world = World("graded", 6)
    passed, _ = under_auto(world, lift_for(world, -30), Gate.BLOCK_HARM)
    targets.at_least("a graded loss of 30 on 6 tasks is blocked, percent", 100 - passed, 90)


def report_cost(_: Targets) -> None:
    print("Pairwise under auto: percent that pass, and calls on average")
    cases = (
        (Gate.PROVE_HELP, 1),
        (Gate.BLOCK_HARM, -1),
        (Gate.BLOCK_HARM, 0),
        (Gate.PROVE_SAFE, 0),
    )
    for tasks, (gate, lift) in product(SUITE_SIZES, cases):
        passed, rounds = under_auto(World("pairwise", tasks), lift, gate)
        print(
            f"  {tasks} tasks, {gate}, lift {lift}: {passed:.1f}%, {4 * tasks * rounds:.0f} calls"
        )


def report_point_gate(_: Targets) -> None:
    print("The point-estimate gate at 3 rounds, for a skill that does nothing:")
    for tasks in SUITE_SIZES:
        means = World("pairwise", tasks).scores(0, RUNS, 2, rounds=3).mean(axis=(1, 2))
        passes, blocks = (means >= 0.3).mean(), (means < 0).mean()
        print(f"  {tasks} tasks: --fail-below 0.3 passes {passes:.1%}, 0 blocks {blocks:.1%}")


def report_uneven(targets: Targets) -> None:
    file = next((Path(word) for word in sys.argv if word.endswith(".csv")), None)
    rates = uneven_suites.rates_in(file) if file else uneven_suites.typical_rates()
    for scoring, scale in PASS_OR_FAIL.items():
        found, rounds = uneven_suites.power(rates, scale, 2 * RUNS)
        if file:
            targets.at_least(f"{scoring}, a lift of 10 points or more is found, percent", found, 92)
            targets.at_most(f"{scoring}, in rounds", rounds, 4.8)
        else:
            print(f"{scoring}, made-up rates: found in {found:.1f}%, in {rounds:.2f} rounds")
    suites = [(tasks, few) for tasks, few in product(SUITE_SIZES, (1, 2, 3)) if 2 * few <= tasks]
    for scoring, scale in {"pairwise": PAIRWISE, **PASS_OR_FAIL}.items():
        errors = (uneven_suites.false_helps(*each, scale, RUNS, TOPPED_UP_TO) for each in suites)
        targets.at_most(
            f"{scoring}, a few tasks always win, false helps, topped up", max(errors), 2.5
        )


def report_broken(targets: Targets) -> None:
    print("block-harm --strict, the worst over suites of 6 to 20 tasks, in percent:")
    for scoring, scale in {"pairwise": PAIRWISE, **PASS_OR_FAIL}.items():
        pass_rates = (USUAL_PASS_RATE,) if scale is PAIRWISE else (0.5, USUAL_PASS_RATE, 0.97)
        harmful = [strict_gate(tasks, scale, RUNS, breaks_one=True) for tasks in GATED_SIZES]
        harmless = [
            strict_gate(tasks, scale, RUNS, breaks_one=False, pass_rate=rate)
            for tasks, rate in product(GATED_SIZES, pass_rates)
        ]
        targets.at_least(f"{scoring}, a broken task is named", min(e.named for e in harmful), 90)
        targets.at_most(f"{scoring}, no change, blocked", max(e.blocked for e in harmless), 2.5)
        targets.at_most(
            f"{scoring}, no change, more calls", max(e.more_calls for e in harmless), 25
        )


def alert_rate(world: World, before: float, after: float, checks: int) -> float:
    """The share of a watch's checks that end in an alert, each with a reference of its own."""
    rounds = rounds_for(world.tasks)

    def drawn(lift: float, seed: int) -> list[Sample]:
        return [run[-1] for run in samples(world.scores(lift, checks, seed, rounds))]

    return fmean(
        all(has_dropped(reference, sample, world.scale) for sample in later)
        for reference, *later in zip(
            drawn(before, 1), drawn(after, 2), drawn(after, 3), strict=True
        )
    )


def report_alerts(targets: Targets) -> None:
    for scoring in SCORINGS:
        settings = product(SUITE_SIZES, (False, True), (0, 1))
        rates = [alert_rate(World(scoring, n, unequal), x, x, 20_000) for n, unequal, x in settings]
        targets.at_most(f"{scoring}, false alerts in 1,000 checks", 1000 * max(rates), 1)
    for tasks, lift in product((5, 20), (1, 2)):
        found = alert_rate(World("pairwise", tasks), lift, 0, RUNS)
        print(f"  {tasks} tasks, a lift of {lift} lost: an alert at {found:.0%} of checks")


def main() -> int:
    targets = Targets()
    parts = (
        report_power,
        report_cost,
        report_point_gate,
        report_errors,
        report_uneven,
        report_broken,
        report_alerts,
        claims.report_tasks,
        claims.report_lost,
        claims.report_length,
        claims.report_equal,
    )
    for part in parts:
        if part.__name__.removeprefix("report_") in sys.argv or len(sys.argv) == 1:
            part(targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
