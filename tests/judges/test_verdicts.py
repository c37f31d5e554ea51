import pytest

from judges.doubts import PairFacts
from judges.scores import PAIRWISE
from judges.statistics import Effect, pooled_effect, suite_effect
from judges.stopping import StoppingRule
from judges.verdicts import assess

RULE = StoppingRule(suite_effect, PAIRWISE, gate=None)


def assessed(scores_by_task, unscored=0, effect=suite_effect):
    tasks = [*(list(map(PairFacts, each)) for each in scores_by_task), [PairFacts(None)] * unscored]
    return assess(tasks, PAIRWISE, max(map(len, scores_by_task)) or 1, effect)


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([[2] * 3] * 4, "helps"),
        ([[-2] * 3] * 4, "hurts"),
        ([[0] * 3] * 10, "no-effect"),
        ([[2, -2, 2]] * 4, "unproven"),
        ([[2], [2], [2]], "unproven"),
    ],
)
def test_the_verdict_follows_the_interval(scores, verdict):
    assert assessed(scores).verdict == verdict


def test_the_interval_is_the_documented_one():
    # 12 equal scores: the phantom deviation alone gives sqrt(9 / 11 / 12), times t = 3.106.
    effect = assessed([[2] * 3] * 4).effect
    assert (effect.low, effect.high) == pytest.approx((1.189, 2.811), abs=0.001)


def test_the_spread_between_tasks_is_no_noise_in_the_suites_mean():
    # The phantoms alone give sqrt(2.5 * 9 / 30 / 40), times t = 3.118.
    uneven = [[3] * 4] * 2 + [[0] * 4] * 8
    assert assessed(uneven).effect.low == pytest.approx(0.6 - 0.427, abs=0.001)
    assert assessed(uneven, effect=pooled_effect).effect.low < 0.05


def test_one_pair_proves_nothing():
    assert assessed([[3]]).effect == Effect(3, -3, 3)


def test_the_interval_for_other_tasks_counts_tasks_not_pairs():
    assert assessed([[2] * 3] * 4).effect_on_similar_tasks == assessed([[2]] * 4).effect


def test_more_than_a_tenth_unscored_is_incomplete():
    assert assessed([[2] * 9], unscored=1).verdict == "helps"
    assert assessed([[2] * 8], unscored=1).verdict == "incomplete"


def test_nothing_scored_is_no_effect_at_all():
    found = assessed([[], []], unscored=2)
    assert (found.verdict, found.effect) == ("incomplete", None)


def test_the_rounds_foreseen_are_the_rounds_it_takes():
    more = RULE.settling(assessed([[0.5]] * 3).sample, tasks=3, rounds=1).more_rounds
    assert assessed([[0.5] * (1 + more)] * 3).verdict == "helps"
    assert assessed([[0.5] * more] * 3).verdict == "unproven"


def test_the_tasks_foreseen_are_the_tasks_it_takes():
    more = RULE.settling(assessed([[0.5]] * 3).sample, tasks=3, rounds=1).more_tasks
    assert assessed([[0.5]] * (3 + more)).verdict == "helps"
    assert assessed([[0.5]] * (2 + more)).verdict == "unproven"
