"""The split and the choice, and a small seeded version of benchmarks/searches.py."""

from functools import partial
from statistics import fmean

from benchmarks.searches import SECTIONS, TASKS, best_of_all_looks_better, endings, improve, trim
from benchmarks.simulation import World
from judges.choosing import best_cut, best_edit, cuts_to_try, is_held_out
from judges.scores import PAIRWISE

WORLD = World("pairwise", TASKS)


def alone(*effects):
    return {frozenset([section]): effect for section, effect in enumerate(effects)}


def test_a_task_keeps_its_side_for_ever():
    """Another split would test edits on tasks that their writers had been shown."""
    ids = ["1", "2", "3", "4", "t1", "t2", "t3", "t4", "refund-policy", "Refund-Policy", "größe"]
    assert [each for each in ids if is_held_out(each)] == [
        "1",
        "4",
        "refund-policy",
        "Refund-Policy",
        "größe",
    ]


def test_the_best_edit_is_chosen_only_if_it_did_better_than_the_current_version():
    assert best_edit({0: 0.1, 2: 0.4, 3: -1}) == 2
    assert best_edit({0: 0, 1: -0.2}) is None
    assert best_edit({}) is None


def test_larger_cuts_take_no_section_that_was_missed_or_whose_trial_failed():
    effects = alone(-0.4, 0.2, -0.5, None, 0)
    assert cuts_to_try(effects, PAIRWISE) == [{0, 1, 4}, {1, 4}]
    assert cuts_to_try(alone(0, -1), PAIRWISE) == []


def test_larger_cuts_are_tried_once_even_if_their_trials_fail():
    assert cuts_to_try(alone(0, 0) | {frozenset([0, 1]): None}, PAIRWISE) == []


def test_the_cut_that_saves_most_text_is_chosen_of_those_that_looked_safe():
    effects = alone(0.3, 0.1, -0.2, None) | {frozenset([0, 1]): 0, frozenset([0, 1, 2]): -0.6}
    assert best_cut(effects, {0: 10, 1: 10, 2: 50, 3: 99}, PAIRWISE) == {2}
    assert best_cut(alone(-1), {0: 10}, PAIRWISE) is None


def test_an_edit_that_does_nothing_is_seldom_proposed_though_the_best_of_five_looks_good():
    found = endings(partial(improve, lift=0), WORLD, 600)
    assert fmean(bool(each.proposed) for each in found) <= 0.025
    assert fmean(best_of_all_looks_better(WORLD, 100)) > 0.5


def test_the_edit_that_helps_is_the_one_proposed():
    found = endings(partial(improve, lift=1), WORLD, 100)
    assert fmean(each.planted in each.proposed for each in found) >= 0.8


def test_trimming_keeps_the_section_that_does_the_work_and_removes_most_others():
    found = endings(partial(trim, lift=1), WORLD, 200)
    assert fmean(each.planted not in each.proposed for each in found) >= 0.97
    assert fmean(2 * len(each.proposed) > SECTIONS for each in found) >= 0.8
