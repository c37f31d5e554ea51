"""A small seeded version of benchmarks/gates.py."""

import pytest

from benchmarks import claims
from benchmarks.gates import ERRORS, error_rates, under_auto
from benchmarks.simulation import World, lift_for
from benchmarks.uneven_suites import false_helps, power, strict_gate, typical_rates
from judges.recall import is_proven_loss
from judges.scores import ASSERTIONS, PAIRWISE
from judges.stopping import Gate
from judges.verdicts import Verdict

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
    ("lost", "gained", "is_proven"), [(6, 0, True), (5, 0, False), (9, 1, True), (0, 0, False)]
)
def test_a_loss_of_recall_is_proven_only_beyond_chance(lost, gained, is_proven):
    assert is_proven_loss(lost, gained, is_first_look=True) == is_proven


def test_a_placebos_tasks_seldom_get_a_direction():
    assert claims.false_directions(World("pairwise", 5), rounds=10, runs=300) <= 5


def test_an_unchanged_skill_seldom_has_a_drop_and_a_newly_broken_task_mostly_does():
    assert claims.false_drops(World("pairwise", 10, unequal=True), 0, None, runs=100) <= 5
    assert claims.percent(mark for _, mark in claims.marks_when_broken(6, runs=100)) >= 90


def test_hiding_its_losses_proves_no_skill():
    runs = claims.hiding_losses(World("pairwise", 20), 0, runs=100)
    assert claims.passes(runs, Gate.PROVE_HELP) <= 2.5


def test_length_alone_seldom_helps_and_hides_no_lift():
    def helps(lift):
        return claims.gets(claims.with_lengths(claims.MUCH_LONGER, lift, runs=150), Verdict.HELPS)

    assert helps(0) <= 10 and helps(1) >= 90
