"""A small seeded version of benchmarks/gates.py."""

import pytest

from benchmarks.gates import ERRORS, error_rates, under_auto
from benchmarks.simulation import World, lift_for
from judges.stopping import Gate

RUNS = 400


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("world", [World("pairwise", 5), World("graded", 3, unequal=True)], ids=str)
def test_a_gate_errs_at_most_one_time_in_forty_however_rounds_are_added(world, error):
    assert max(error_rates(world, error, RUNS)) <= 2.5


def test_a_real_lift_is_found_in_few_rounds():
    assert under_auto(World("pairwise", 5), 1, Gate.PROVE_HELP, RUNS)[0] >= 90
    assert under_auto(World("pairwise", 10), 1, Gate.PROVE_HELP, RUNS)[1] <= 4


def test_a_graded_loss_of_thirty_points_is_blocked():
    world = World("graded", 6)
    assert under_auto(world, lift_for(world, -30), Gate.BLOCK_HARM, RUNS)[0] <= 10
