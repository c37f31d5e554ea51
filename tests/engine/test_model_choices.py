"""Limits, efforts and estimates for models that reason, and the model that really replied."""

import pytest

from evals import services
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.comparison.setup import Setup
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.planted import acting, comparison
from tests.support.runs import MODELS, as_json, evaluate

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()


@pytest.fixture
def serving(provider):
    """By the name that is asked for, this holds the name that the replies give."""
    names, answer = {}, provider.answer

    def renamed(*request):
        raw = answer(*request)
        raw.body["model"] = names.get(raw.body["model"], raw.body["model"])
        return raw

    provider.answer = renamed
    return names


def estimated(**options):
    request = comparison_request(comparison(3), Options(**MODELS | options), Rules())
    return services.preview(Work.single(request)).estimate


def test_each_role_is_sent_its_own_limit_and_effort(provider):
    evaluate(comparison(1), max_tokens=700, effort="low", judge_max_tokens=900, judge_effort="high")
    sent = {
        (seen.is_judge, seen.body["max_completion_tokens"], seen.body["reasoning_effort"])
        for seen in provider.requests
    }
    assert sent == {(False, 700, "low"), (True, 900, "high")}


def test_another_effort_of_the_judge_reuses_the_answers_and_is_not_like_for_like():
    first, second = evaluate(comparison(1)), evaluate(comparison(1), judge_effort="low")
    assert (second.total_use.reused_calls, second.usage["judge"].reused_calls) == (2, 0)
    (difference,) = Setup.of(first.run).differences(Setup.of(second.run))
    assert difference.name == "judge's effort"


def test_an_estimate_goes_by_what_the_model_has_spent_at_that_effort(provider):
    assumed = estimated()
    provider.respond = acting(
        lambda seen: Say(planted.answer(seen), output_tokens=5000),
        lambda seen: Say(planted.judgement(seen), output_tokens=3000),
    )
    spent = evaluate(comparison(3)).total_use.output_tokens
    assert assumed.output_tokens < estimated().output_tokens == spent
    assert "recent calls" in str(estimated())
    assert "usual length from gpt-6-luna;" in str(estimated(effort="low"))


def test_a_report_says_when_another_model_replies_under_the_same_name(serving):
    serving["gpt-6-luna"] = "luna-may"
    before = evaluate(comparison(1))
    serving["gpt-6-luna"] = "luna-june"
    after = evaluate(comparison(1), fresh=True)
    report = as_json(after)
    assert report["servedModels"] == {"answers": ["luna-june"], "judge": ["gpt-6.1-terra"]}
    assert any("luna-june" in note and "luna-may" in note for note in report["notes"])
    (difference,) = Setup.of(before.run).differences(Setup.of(after.run))
    assert "replaced luna-may with luna-june" in difference.clause


def test_a_baseline_reused_from_the_replaced_model_is_a_blind_spot(serving):
    serving["gpt-6-luna"] = "luna-may"
    assert as_json(evaluate(comparison(1)))["blindSpots"] == []
    serving["gpt-6-luna"] = "luna-june"
    (spot,) = as_json(evaluate(comparison(1, quality=1)))["blindSpots"]
    assert spot["kind"] == "model-changed" and "luna-may gave the baseline's" in spot["detail"]
