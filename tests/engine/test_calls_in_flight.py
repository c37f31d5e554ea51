"""Runs that need the same call at the same time buy it once."""

import itertools
import threading

import pytest

from evals.engine.runs import control
from evals.models import Run, Step
from tests.support.commands import wait_for
from tests.support.fake_provider import Fail
from tests.support.graded import graded_comparison, grading
from tests.support.planted import acting, comparison
from tests.support.runs import evaluate, start, summary_of, work, working

pytestmark = pytest.mark.django_db(transaction=True)

TASKS, STEPS = 12, 48


@pytest.fixture(autouse=True)
def _never_the_same_answer(provider):
    draws = itertools.count()
    provider.respond = acting(lambda seen: f"Draw {(n := next(draws))}: QUALITY {n * n % 5}")
    provider.delay = 0.05


def test_two_at_once_and_a_third_give_one_effect_for_one_price(provider):
    runs = [start(comparison(TASKS)), start(comparison(TASKS))]
    work()
    summaries = [*map(summary_of, runs), evaluate(comparison(TASKS))]
    assert len({(each.verdict, each.run.effect) for each in summaries}) == 1
    paid = sum(each.total_use.calls - each.total_use.reused_calls for each in summaries)
    assert len(provider.requests) == paid == STEPS


def test_fresh_answers_are_not_shared(provider):
    runs = [start(comparison(TASKS), fresh=True) for _ in range(2)]
    work()
    assert [summary_of(run).total_use.reused_calls for run in runs] == [0, 0]
    assert len(provider.requests) == 2 * STEPS


def test_two_agents_share_every_turn(provider):
    provider.respond = grading()
    runs = [start(graded_comparison()), start(graded_comparison())]
    work()
    assert [summary_of(run).grades[0].total.delta for run in runs] == [55, 55]
    assert len(provider.requests) == 6


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_a_run_carries_on_when_the_one_that_it_waits_for_stops(provider, ending):
    numbers, go_on = itertools.count(), threading.Event()

    def respond(seen):
        if next(numbers) == 0 and go_on.wait(60) and ending == "failed":
            return Fail(401, "bad-key")
        return acting()(seen)

    provider.respond = respond
    first = start(comparison(2), concurrency=1)
    with working():
        wait_for(lambda: provider.requests)
        second = start(comparison(2), concurrency=1)
        wait_for(second.steps.filter(state=Step.State.LEASED).exists)
        if ending == "cancelled":
            control.cancel(first, "Superseded.")
        go_on.set()
        wait_for(lambda: not Run.objects.active().exists())
    assert (summary_of(first).run.status, summary_of(second).unscored) == (ending, [])
    assert len(provider.requests) == 8 + (ending == "failed")
