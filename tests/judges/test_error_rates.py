"""A small seeded version of benchmarks/gates.py."""

import pytest

from benchmarks.gates import ERRORS, error_rates, under_auto
from benchmarks.simulation import World, lift_for
from benchmarks.uneven_suites import false_helps, power, strict_gate, typical_rates
from judges.recall import is_proven_loss
from judges.scores import ASSERTIONS, PAIRWISE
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


@pytest.mark.parametrize("scale", [PAIRWISE, ASSERTIONS], ids=["pairwise", "pass or fail"])
@pytest.mark.parametrize("tasks", [6, 12])
def test_a_strict_gate_names_one_broken_task(scale, tasks):
    assert strict_gate(tasks, scale, RUNS, breaks_one=True).named >= 90


@pytest.mark.parametrize("scale", [PAIRWISE, ASSERTIONS], ids=["pairwise", "pass or fail"])
def test_a_strict_gate_seldom_blocks_an_edit_that_changes_nothing(scale):
    found = strict_gate(12, scale, RUNS, breaks_one=False)
    assert found.blocked <= 2.5 and found.more_calls <= 25


@pytest.mark.parametrize("winners", [1, 3])
def test_a_few_tasks_that_always_win_prove_no_help_that_the_rest_undo(winners):
    assert false_helps(10, winners, ASSERTIONS, RUNS, rounds=10) <= 2.5


def test_a_lift_that_sits_in_a_few_tasks_is_found():
    found, rounds = power(typical_rates(), ASSERTIONS, RUNS)
    assert found >= 88 and rounds <= 5


@pytest.mark.parametrize(
    ("lost", "gained", "is_proven"), [(6, 0, True), (5, 0, False), (8, 1, True), (0, 0, False)]
)
def test_a_loss_of_recall_is_proven_only_beyond_chance(lost, gained, is_proven):
    assert is_proven_loss(lost, gained) == is_proven
