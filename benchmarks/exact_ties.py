"""The gates where an edit reaches few tasks: python -m benchmarks.exact_ties

Each run is scored twice: with exact ties, and with a second answer bought for every task.
"""

import sys
from itertools import product
from statistics import fmean

import numpy as np

from benchmarks.simulation import SCORINGS, World, automatic, lift_for, looks, samples
from benchmarks.targets import Targets
from judges.stopping import Gate

RUNS = 4000
TASKS = 20
REACHED = (1, 2, 3, 6, 12)
TOPPED_UP_TO = 30


def simulated(scoring: str, reached: int, lift: float, *, has_ties: bool, rounds: int = 10):
    """Give what each run knows after each round."""
    own = World(scoring, reached).scores(lift, RUNS, reached, rounds)
    others = World(scoring, TASKS - reached).scores(0, RUNS, 99, rounds)
    runs = samples(np.concatenate([own, others * (not has_ties)], axis=2))
    if not has_ties:
        return runs
    return (
        [each.with_exact_ties(part) for each, part in zip(run, parts, strict=True)]
        for run, parts in zip(runs, samples(own), strict=True)
    )


def report_errors(targets: Targets) -> None:
    """A run is topped up until it errs, which no other way of stopping can exceed."""
    errors = {
        "false helps": (Gate.PROVE_HELP, True, 0),
        "false block": (Gate.BLOCK_HARM, False, 0),
        "false safe": (Gate.PROVE_SAFE, True, -1),
    }
    for (name, (gate, wrong, margins)), scoring in product(errors.items(), SCORINGS):
        scale, rates = SCORINGS[scoring][1], []
        for reached in REACHED:
            mean = margins * scale.margin * TASKS / reached
            world = World(scoring, reached)
            # So few tasks may be unable to lose the margin for the whole suite.
            if mean > 0.95 * world.scores(-5, RUNS, 0, 1).mean():
                lift = lift_for(world, mean) if mean else 0
                runs = simulated(scoring, reached, lift, has_ties=True, rounds=TOPPED_UP_TO)
                errs = (any(gate.passes(i, scale) == wrong for i in looks(r, scale)) for r in runs)
                rates.append(100 * fmean(errs))
        targets.at_most(f"{scoring}, {name}", max(rates), 2.5)


def failures(reached: int, lift: float, gate: Gate, *, has_ties: bool) -> tuple[float, float]:
    """Give the percentage of runs that fail the gate under `auto`, and after three rounds."""
    scale = SCORINGS["pairwise"][1]
    runs = list(simulated("pairwise", reached, lift, has_ties=has_ties))
    under_auto = fmean(not gate.passes(automatic(run, scale, gate)[1], scale) for run in runs)
    fixed = fmean(not gate.passes(looks(run[:3], scale)[2], scale) for run in runs)
    return 100 * under_auto, 100 * fixed


def report_harm(targets: Targets) -> None:
    for gate, reached, lift in product((Gate.BLOCK_HARM, Gate.PROVE_SAFE), (2, 3, 6), (-2, -1, 0)):
        now, before = (failures(reached, lift, gate, has_ties=each) for each in (True, False))
        for way, with_ties, without in zip(("auto", "3 rounds"), now, before, strict=True):
            name = f"{gate} fails a lift of {lift} on {reached} tasks, {way}"
            # A rate that false alarms alone can reach is no catch.
            if lift and without > 2.5:
                targets.at_least(name, with_ties, round(without, 1))
            else:
                print(f"{name}: {with_ties:.1f}, and {without:.1f} without ties")


if __name__ == "__main__":
    targets = Targets()
    report_errors(targets)
    report_harm(targets)
    sys.exit(targets.exit_code)
