"""A call that may have been billed counts against limits, and is shown as such."""

from decimal import Decimal

import pytest

from evals.models import Spend
from tests.support import planted
from tests.support.fake_provider import Fail
from tests.support.runs import as_json, evaluate, rendered

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]

OPTIONS = {"model": "claude-sonnet-4-6", "max_tokens": 8000, "judge_provider": "none"}
TASKS = [{"id": f"t{n}", "prompt": f"{n}?", "assertions": {"min_length": 1}} for n in range(3)]


def test_calls_that_time_out_are_not_sent_again_past_the_cost_limit(provider, monkeypatch):
    monkeypatch.setenv("SKILLEVAL_TIMEOUT_SECONDS", "0.5")
    provider.delay = 30
    summary = evaluate(planted.comparison(TASKS), max_cost=0.3, **OPTIONS)
    run = summary.run
    assert (run.status, run.unanswered_calls) == ("paused", 2) and len(provider.requests) <= 2
    assert Decimal("0.24") <= run.cost == Spend.objects.get().cost <= Decimal("0.3")
    assert "2 calls got no reply and may have been billed" in " ".join(rendered(summary).split())


def test_a_call_that_was_turned_down_or_never_arrived_is_not_counted(provider, monkeypatch):
    provider.respond = lambda seen: Fail(500)
    refused = evaluate(planted.comparison(TASKS[:1]), **OPTIONS)
    provider.__exit__()
    unreached = evaluate(planted.comparison(TASKS[1:2]), **OPTIONS)
    for summary in (refused, unreached):
        assert as_json(summary)["unansweredCalls"] == {"count": 0, "mostCost": 0}
