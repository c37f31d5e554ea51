"""The likely cost goes by the records, and a limit that cannot work is caught beforehand."""

import re
from decimal import Decimal

import pytest

from evals import services
from evals.kinds.comparison.planning.request import comparison_request
from evals.models import Run
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.planted import acting, comparison
from tests.support.runs import MODELS, evaluate, start, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()


def preview(compared, **options):
    request = comparison_request(compared, Options(**MODELS | options), Rules())
    return services.preview(Work.single(request))


def check_the_price(compared, **options):
    estimate = preview(compared, **options).estimate
    paid = evaluate(compared, **options).total_use.cost
    assert float(estimate.likely_cost) == pytest.approx(float(paid), rel=0.05)
    assert paid <= estimate.most_cost
    return estimate


def test_the_likely_cost_counts_real_turns_caching_and_what_is_stored(provider):
    def answer(seen):
        calls = [("list_files", {})] * (seen.turn < 1)
        return Say(planted.answer(seen), input_tokens=9000, cached_tokens=8000, tool_calls=calls)

    provider.respond = acting(answer)
    evaluate(comparison(1), runner="agent")
    assert preview(comparison(1), runner="agent").estimate.likely_cost == 0
    assert "saved by reuse" in str(check_the_price(comparison(1, quality=1), runner="agent"))
    assert "saved" not in str(check_the_price(comparison(1), runner="agent", fresh=True))


def test_answers_whose_judge_failed_are_priced_as_stored(provider):
    provider.respond = acting(judge=lambda seen: "Unusable.")
    evaluate(comparison(2))
    again, anew = (preview(comparison(2), fresh=each).estimate for each in (False, True))
    assert 0 < again.likely_cost < anew.likely_cost


def test_an_edit_is_priced_as_reached_until_one_to_the_same_file_was_not():
    def edit(text):
        return planted.edit({"notes.md": "Old."}, {"notes.md": text}, tasks=1)

    assert preview(edit("New.")).estimate.likely_cost == preview(edit("New.")).estimate.cost
    evaluate(edit("New."))
    assert check_the_price(edit("Newer.")).likely_cost == 0


def test_automatic_rounds_are_priced_at_as_many_as_they_took_before():
    rounds = evaluate(comparison(4, quality=3), runs="auto").run.rounds
    estimate = preview(comparison(4, quality=3), runs="auto", fresh=True).estimate
    assert estimate.automatic_rounds == [rounds] and estimate.likely_cost < estimate.cost


def test_a_limit_too_small_for_one_call_is_caught_with_one_that_works():
    options = {"max_tokens": 100_000}
    limit = 2 * preview(comparison(1), **options).estimate.most_cost
    (warning,) = preview(comparison(1), max_cost=float(limit), **options).overruns
    assert "one call reserves up to" in warning
    enough = Decimal(re.search(r"A limit of \$([\d.]+) should", warning)[1])
    assert preview(comparison(1), max_cost=float(enough), **options).overruns == []
    run = start(comparison(1), max_cost=float(enough), **options)
    work()
    assert Run.objects.get(pk=run.pk).status == Run.Status.DONE
