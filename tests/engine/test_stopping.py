"""Automatic rounds, the gates and the cost limit."""

import pytest

from evals.engine.runs import control
from evals.models import Policy, Run
from evals.plans.options import OptionError
from tests.support import planted
from tests.support.fake_provider import Fail, Say
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import as_json, evaluate, rendered, report_of, start, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)

# Output alone has a price, so a call costs $1, and could cost $2.
PRICED = {"model": "openai:mine", "judge_provider": "none", "max_tokens": 2000}
TIED = [{"id": n, "prompt": f"Q{n}", "assertions": {"min_length": 1}} for n in range(4)]


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()


@pytest.fixture
def dollar_calls(provider):
    provider.respond = lambda seen: Say(acting()(seen), output_tokens=1000)
    Policy.objects.create(pk=1, prices={"openai:mine": ["0", "1000"]})


def ending(summary):
    report = as_json(summary)
    return report["verdict"], report["stoppedBecause"], report["rounds"]


def test_auto_stops_at_the_first_round_that_settles_the_verdict():
    assert ending(evaluate(comparison(3), runs="auto")) == ("helps", "settled", 3)
    assert evaluate(comparison(3), runs=2).verdict == "unproven"


def test_auto_stops_at_the_round_limit_and_can_be_topped_up():
    summary = evaluate(comparison(3), runs="auto", max_rounds=2)
    assert ending(summary) == ("unproven", "round-limit", 2)
    control.add_rounds(summary.run, as_json(summary)["toSettle"]["rounds"], Run.SERVER)
    work()
    assert ending(summary_of(summary.run)) == ("helps", "topped-up", 3)


def test_auto_gives_up_when_the_round_limit_would_not_be_enough():
    summary = evaluate(comparison(2, quality=0), runs="auto", max_rounds=3, gate="prove-help")
    assert ending(summary) == ("unproven", "out-of-reach", 2)
    note = as_json(summary)["notes"][0]
    assert note.startswith("It stopped early") and note.endswith("would settle the gate.")


def test_auto_buys_no_round_after_an_outage_and_goes_on_once_it_is_retried(provider):
    provider.respond = acting(judge=lambda seen: Fail(400, "too-long"))
    summary = evaluate(comparison(3), runs="auto")
    assert ending(summary) == ("incomplete", "incomplete", 1)
    provider.respond = acting()
    control.retry_unscored(summary.run, Run.SERVER)
    work()
    assert ending(summary_of(summary.run)) == ("helps", "settled", 3)


def test_auto_begins_no_round_that_it_cannot_pay_for_and_stops_there_again(dollar_calls):
    for paid in (16, 0):
        summary = evaluate(comparison(TIED), runs="auto", max_cost=25, **PRICED)
        assert (ending(summary), summary.total_use.cost) == (("unproven", "max-cost", 2), paid)


def test_the_cost_limit_pauses_a_run_until_it_is_raised(provider, dollar_calls):
    run = evaluate(comparison(TIED), max_cost=5, **PRICED).run
    assert (run.status, len(provider.requests)) == ("paused", 4)
    assert "The cost limit of $5.00 has $1.00 left" in run.cause
    control.resume(run, Run.SERVER, max_cost=20)
    work()
    assert (summary_of(run).total_use.cost, run.status) == (8, "done")


def test_a_cost_limit_is_refused_for_a_model_with_no_price():
    with pytest.raises(OptionError, match="no known price"):
        start(model="openai:mystery", max_cost=1)


def test_an_unproven_report_prices_both_ways_to_settle_it(dollar_calls):
    summary = evaluate(comparison(TIED), **PRICED)
    more = as_json(summary)["toSettle"]
    assert (more["roundsCost"], more["tasksCost"]) == (8 * more["rounds"], 2 * more["tasks"])
    assert f"{more['rounds']} more rounds (${more['roundsCost']:.2f}) or" in rendered(summary)
    assert evaluate(comparison(TIED), runs=1 + more["rounds"], **PRICED).verdict == "no-effect"


@pytest.mark.parametrize(
    ("quality", "tasks", "found", "passing"),
    [
        (2, 8, "helps", {"block-harm", "prove-safe", "prove-help"}),
        (0, 19, "no-effect", {"block-harm", "prove-safe"}),
        (-2, 2, "unproven", {"block-harm"}),
        (-2, 8, "hurts", set()),
    ],
)
def test_each_gate_passes_what_it_promises(quality, tasks, found, passing):
    for gate in ("block-harm", "prove-safe", "prove-help"):
        skill = comparison(tasks, quality=quality)
        summary = evaluate(skill, gate=gate, runs=1, judge_orders="one")
        assert (summary.verdict, report_of(summary).exit_code) == (found, gate not in passing)


@pytest.mark.parametrize(
    ("tasks", "runs", "gate", "warning"),
    [
        (5, "auto", "prove-safe", "too small a suite for prove-safe"),
        (3, 1, "block-harm", "block-harm can never fail"),
        (3, 1, "prove-help", "prove-help can never pass"),
    ],
)
def test_a_gate_that_the_suite_is_too_small_for_warns_beforehand(tasks, runs, gate, warning):
    assert warning in next(start(comparison(tasks), runs=runs, gate=gate).plan.warnings())
    assert list(start(comparison(20), runs="auto", gate=gate).plan.warnings()) == []


def test_a_run_warns_of_a_judge_that_follows_position(provider):
    assert "follows position" not in rendered(evaluate(comparison(3)))
    provider.respond = acting(judge=lambda seen: verdict("B"))
    assert "follows position: in 3 of 3" in rendered(evaluate(comparison(3), fresh=True))


@pytest.mark.parametrize(("padded", "warns"), [("QUALITY 2", True), ("QUALITY 0", False)])
def test_a_run_warns_when_the_longer_answer_nearly_always_wins(provider, padded, warns):
    provider.respond = acting(lambda s: planted.answer(s).replace(padded, padded + " word" * 20))
    assert ("longer answer in 8 of 8" in rendered(evaluate(comparison(8)))) == warns
