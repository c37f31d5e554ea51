import pytest

from judges import assertions, scores
from judges.assertions import Check
from judges.scores import PAIRWISE
from judges.tasks import Assertions

PASS, FAIL = (Check(requirement="r", passed=True),), (Check(requirement="r", passed=False),)


@pytest.mark.parametrize(
    ("rule", "passes", "fails"),
    [
        ({"must_contain": ["Straße"]}, "STRASSE", "street"),
        ({"must_not_contain": ["pear"]}, "apple", "PEAR"),
        ({"regex_match": [r"Done\b"]}, "All Done.", "all done."),
        ({"min_length": 3}, "語語語", "語語"),
        ({"max_length": 0}, "", "a"),
    ],
)
def test_each_assertion_can_pass_and_fail(rule, passes, fails):
    rule = Assertions(**rule)
    assert [check.passed for check in assertions.check(rule, passes)] == [True]
    assert [check.passed for check in assertions.check(rule, fails)] == [False]


@pytest.mark.parametrize(
    ("judged", "baseline", "candidate", "score", "diff"),
    [
        (2, PASS, PASS, 2, 2),
        (2, PASS, FAIL, -0.5, -0.5),
        (-2, PASS, FAIL, -2, -2),
        (-2, FAIL, PASS, 0.5, 0.5),
        (2, FAIL, FAIL, 2, -0.5),
    ],
)
def test_assertions_overrule_the_judge(judged, baseline, candidate, score, diff):
    assert scores.with_assertions(judged, baseline, candidate, PAIRWISE) == score
    assert scores.capped(score, candidate, PAIRWISE) == diff


def test_without_a_judge_a_pair_scores_the_difference_in_shares():
    assert scores.assertion_score(PASS + FAIL * 3, PASS * 3 + FAIL) == 1.5


@pytest.mark.parametrize(
    ("diffs", "rounds", "label"),
    [
        ([], 3, "NONE"),
        ([2, 2], 1, "UNRATED"),
        ([2], 3, "UNRATED"),
        ([2, 2.9], 2, "HIGH"),
        ([1, 2], 2, "MEDIUM"),
        ([0, 2], 2, "MEDIUM"),
        ([0, 2.1], 2, "LOW"),
    ],
)
def test_confidence_follows_the_spread(diffs, rounds, label):
    assert scores.confidence(diffs, rounds, PAIRWISE) == label


def test_characters_that_a_reader_would_not_tell_apart_are_equal():
    rule = Assertions(must_contain=["cafe\u0301"], must_not_contain=["I can't"])
    found = assertions.check(rule, "I can\u2019t book the caf\u00e9.")
    assert [check.passed for check in found] == [True, False]


def test_a_suite_can_forbid_curly_quotes_and_allow_straight_ones():
    rule = Assertions(must_not_contain=["\u201c", "\u2019"])
    assert all(check.passed for check in assertions.check(rule, 'It\'s "fine".'))
