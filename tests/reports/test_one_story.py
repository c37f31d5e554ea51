"""A report's figures never contradict its verdict."""

import pytest

from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.runs import as_json, evaluate, rendered

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = planted.acting()


def words(summary):
    return " ".join(rendered(summary).split())


def test_an_assertion_that_both_arms_miss_makes_no_task_hurt_except_in_the_older_keys():
    unmet = {"must_contain": ["never said"]}
    tasks = [{"id": f"t{n}", "prompt": f"Q{n}?", "assertions": unmet} for n in range(8)]
    summary = evaluate(planted.comparison(tasks, quality=3))
    assert summary.verdict == "helps" and {each.direction for each in summary.scores.tasks} == {
        "undecided"
    }
    assert as_json(summary)["tasksHurt"] == 8


def test_a_run_that_proves_nothing_claims_no_confidence():
    summary = evaluate(planted.comparison(1, quality=3))
    assert "confidence" not in words(summary).lower() and "overallConfidence" in as_json(summary)


def test_a_run_that_lost_every_pair_is_not_too_close_to_call():
    summary = evaluate(planted.comparison(2, quality=-3))
    assert summary.verdict == "unproven" and "may hurt, but that is not proven" in words(summary)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_no_gate_passes_where_none_was_set(form):
    assert "Gate passed" not in rendered(evaluate(planted.comparison(2)), form)


def test_two_versions_are_compared_on_tokens_and_cost(provider):
    def answer(seen):
        is_longer = "LONGER" in seen.system
        return Say(
            "QUALITY 0", input_tokens=100 + 400 * is_longer, output_tokens=20 + 5 * is_longer
        )

    provider.respond = planted.acting(answer)
    summary = evaluate(planted.comparison(2, baseline={}, body="LONGER"))
    change = as_json(summary)["usageChange"]
    assert (change["inputTokens"], change["outputTokens"]) == (400, 5) and change["cost"] > 0
    assert "500 in and 25 out with greeter v2, 100 in and 20 out with" in words(summary)
