"""Pay once."""

from datetime import timedelta

import pytest
from django.db.models import F

from evals.models import Call, Run
from tests.support.fake_provider import Fail
from tests.support.planted import acting, answer, comparison
from tests.support.runs import as_json, evaluate, rendered, report_of

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def bought(provider):
    """Does a run of one task, and gives the requests that it made."""
    provider.respond = acting()

    def requests_of(pair=None, **options):
        provider.requests.clear()
        evaluate(pair or comparison(1), **options)
        return list(provider.requests)

    return requests_of


def age(**time):
    for records in (Call, Run):
        records.objects.update(created_at=F("created_at") - timedelta(**time))


def test_an_edit_buys_no_baseline_and_comparing_the_versions_buys_no_answer(bought):
    bought()
    (answered,) = (seen for seen in bought(comparison(1, quality=3)) if not seen.is_judge)
    assert "QUALITY 3" in answered.system
    between = bought(comparison(1, quality=3, baseline={"quality": 2}))
    assert [seen.is_judge for seen in between] == [True, True]


def test_five_rounds_after_three_buy_two(bought):
    assert [len(bought(runs=3)), len(bought(runs=5))] == [3 * 4, 2 * 4]


@pytest.mark.parametrize("change", [{"model": "gpt-6.1-terra"}, {"max_tokens": 99}])
def test_another_model_or_setting_is_another_answer(bought, change):
    bought()
    assert sum(not seen.is_judge for seen in bought(**change)) == 2


def test_a_red_job_stays_red_for_nothing_and_a_fresh_one_says_which_attempt_it_is(provider):
    def job(**options):
        return evaluate(comparison(8), gate="block-harm", runs="auto", **options)

    provider.respond = acting(lambda seen: answer(seen).replace("2", "-2"))
    red, paid = job(), len(provider.requests)
    provider.respond = acting()
    again = job()
    assert (again.run.effect, report_of(again).exit_code) == (red.run.effect, 1)
    assert (len(provider.requests), again.total_use.cost, again.run.attempt) == (paid, 0, 1)
    assert f"{paid} of them reused at no cost" in rendered(again)

    fresh = job(fresh=True)
    assert (fresh.verdict, fresh.total_use.reused_calls) == ("helps", 0)
    assert "attempt 2 on these inputs" in rendered(fresh)
    assert [as_json(job())[key] for key in ("verdict", "attempt")] == ["helps", 2]


def test_an_answer_serves_for_seven_days_however_often_it_is_used(bought):
    bought()
    age(days=6, hours=23)
    assert bought() == []
    age(hours=2)
    assert len(bought()) == 4
    assert Run.objects.latest("created_at").attempt == 2


@pytest.mark.parametrize("failure", [Fail(400), "No verdict here."])
def test_a_failure_is_never_reused(provider, bought, failure):
    provider.respond = acting(judge=lambda seen: failure)
    bought()
    provider.respond = acting()
    assert [seen.is_judge for seen in bought()] == [True, True]


def test_no_answer_counts_twice_in_a_run(bought):
    twins = comparison([{"id": name, "prompt": "Same?"} for name in "ab"], quality=0)
    bought(twins)
    run = evaluate(twins, runs=2).run
    used = list(run.steps.values_list("calls", flat=True))
    assert len(used) == len(set(used)) == 16


@pytest.mark.parametrize("gate", ["block-harm", "prove-safe"])
def test_versions_with_identical_prompts_pass_without_a_call_or_a_key(gate):
    pair = comparison(baseline={}, files=[("LICENSE", b"new")])
    summary = evaluate(pair, gate=gate, runs="auto", fail_below=0.3)

    assert (summary.verdict, report_of(summary).exit_code) == ("no-effect", 0)
    assert "same prompts as greeter v1" in as_json(summary)["headline"]
    assert not Call.objects.exists() and "answered by" not in rendered(summary)


def test_the_skills_text_is_one_cacheable_prefix_for_every_task(bought):
    requests = bought(comparison(2), model="claude-sonnet-4-6")
    first, second = (seen.body["system"] for seen in requests if "QUALITY" in seen.system)
    assert first == second and first[-1]["cache_control"] == {"type": "ephemeral"}


def test_running_again_keeps_its_baseline_though_another_skill_has_sampled_a_new_one(provider):
    provider.respond = acting()
    evaluate(comparison(1))
    provider.respond = acting(lambda seen: "QUALITY 9")
    evaluate(comparison(1, name="other"), fresh=True)
    again = evaluate(comparison(1))
    assert (again.scores.avg_diff, again.total_use.cost) == (2, 0)
