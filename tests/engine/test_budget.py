from decimal import Decimal

import pytest

from evals.engine.calls.budget import spent_this_month
from evals.engine.runs import control
from evals.engine.runs.delays import Delays
from evals.engine.runs.submission import Origin
from evals.models import Policy, Run, Skill, Spend
from tests.support.fake_provider import Say
from tests.support.planted import acting, comparison
from tests.support.runs import evaluate, start, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)

# Output alone has a price, so a call of 1,000 tokens costs $1, and could cost $2.
PRICED = {"model": "openai:mine", "judge_provider": "none", "max_tokens": 2000}
TASKS = [{"id": n, "prompt": f"Q{n}", "assertions": {"min_length": 1}} for n in range(10)]


@pytest.fixture(autouse=True)
def _dollar_calls(provider):
    provider.respond = lambda seen: Say(acting()(seen), output_tokens=1000)
    Policy.objects.create(pk=1, prices={"openai:mine": ["0", "1000"]})


def test_calls_in_flight_never_pass_the_budget_and_the_run_pauses_and_says_so(provider):
    Policy.objects.update(monthly_budget=7)
    provider.delay = 0.1
    run = evaluate(comparison(TASKS), **PRICED).run
    assert (run.status, spent_this_month(), len(provider.requests)) == ("paused", 6, 6)
    assert provider.peak_in_flight <= 3
    assert "monthly budget of $7.00 has $1.00 left" in run.cause

    Policy.objects.update(monthly_budget=100)
    work()
    assert len(provider.requests) == 6
    control.resume(run, Run.SERVER)
    work()
    assert (summary_of(run).total_use.cost, len(provider.requests)) == (20, 20)


@pytest.mark.parametrize(
    ("budget", "now"),
    [
        ("7.50", "has $1.50 left, and the next call could cost $2.00"),
        (100, "has $94.00 left now, so it can be resumed"),
        (None, "has since been lifted"),
    ],
)
def test_a_pause_is_told_as_the_budget_stands_now_however_it_was_worded(budget, now):
    Policy.objects.update(monthly_budget=7)
    run = evaluate(comparison(TASKS), **PRICED).run
    run.cause = "In other words."
    Policy.objects.update(monthly_budget=budget)
    assert now in Delays().cause_of(run)


def test_a_later_pause_is_not_put_down_to_the_budget():
    Policy.objects.update(monthly_budget=7)
    run = evaluate(comparison(TASKS), **PRICED).run
    control.resume(run, Run.SERVER)
    control.pause(run, "Ada paused it.")
    assert Delays().cause_of(run) == "Ada paused it."


def test_last_months_spend_does_not_count():
    Policy.objects.update(monthly_budget=7)
    Spend.objects.create(month="2020-01-01", skill="s", cost=100)
    assert evaluate(comparison(TASKS[:1]), **PRICED).run.status == "done"


def test_a_budget_set_in_mid_run_stops_a_model_with_no_price(provider):
    run = start(model="openai:mystery")
    Policy.objects.update(monthly_budget=100)
    work()
    assert "no known price" in summary_of(run).run.cause and provider.requests == []


def test_deleting_a_skill_refunds_nothing():
    evaluate(comparison(TASKS[:1]), origin=Origin(started_by="editor"), **PRICED)
    Skill.objects.all().delete()
    assert list(Spend.objects.values_list("skill", "person", "cost")) == [
        ("greeter", "editor", Decimal(2))
    ]


@pytest.mark.parametrize(("limit", "status"), [(0.19, "paused"), (0.21, "done")])
def test_a_reservation_is_for_a_full_context_at_most_and_at_the_dearest_rate(limit, status):
    # Its context is 200,000 tokens, and here it writes to the cache for free.
    Policy.objects.update(prices={"anthropic:claude-haiku-4-5": ["1", "0", "0", "0"]})
    long = comparison([TASKS[0] | {"prompt": "word " * 45_000}])
    options = PRICED | {"model": "claude-haiku-4-5", "max_cost": limit}
    assert evaluate(long, **options).run.status == status
