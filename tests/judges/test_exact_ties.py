"""Pairs that an edit never reached prove nothing about those that it did."""

from judges.doubts import PairFacts
from judges.scores import PAIRWISE
from judges.statistics import suite_effect
from judges.stopping import Gate, StoppingRule
from judges.verdicts import assess

TIE = PairFacts(0, is_exact_tie=True)


def among_ties(*reached):
    rounds = len(reached[0])
    tasks = [[PairFacts(score) for score in task] for task in reached]
    return assess([*tasks, *[[TIE] * rounds] * 18], PAIRWISE, rounds, suite_effect)


def test_ties_do_not_prove_a_few_lost_pairs_safe():
    found = among_ties([-2, -2, 0], [-2, 1, -2])
    assert not Gate.PROVE_SAFE.lets_through(found, PAIRWISE)
    assert StoppingRule(suite_effect, PAIRWISE, Gate.BLOCK_HARM).why_end(found, 3, 10) is None


def test_ties_do_not_hide_harm_that_the_reached_pairs_prove():
    found = among_ties([-2] * 4, [-2] * 4)
    assert (found.verdict, found.effect.mean) == ("hurts", -0.2)
    assert found.effect.low <= -0.2 <= found.effect.high


def test_a_harmless_edit_can_still_be_proven_safe():
    assert Gate.PROVE_SAFE.lets_through(among_ties([0, 1, -1] * 3, [1, 0, -1] * 3), PAIRWISE)
