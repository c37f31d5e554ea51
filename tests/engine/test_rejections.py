"""A fault of the setup stops a run before it has bought much."""

import pytest
from django.db import connection

from evals import services
from evals.models import Run, Step
from tests.support import planted
from tests.support.commands import wait_for
from tests.support.fake_provider import Fail, Say
from tests.support.planted import acting, comparison
from tests.support.runs import evaluate, start_batch, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)


def answers(provider):
    return sum(not seen.is_judge for seen in provider.requests)


@pytest.mark.parametrize(
    ("reply", "advice"), [(Fail(400), "HTTP 400"), (Say("", stop="cut-off"), "--judge-max-tokens")]
)
def test_a_judge_that_turns_down_its_first_calls_stops_the_buying(provider, reply, advice):
    provider.respond = acting(judge=lambda seen: reply)
    run = evaluate(comparison(40), concurrency=4).run
    assert run.status == "failed" and "the judge, gpt-6.1-terra" in run.cause
    assert advice in run.cause and answers(provider) < 30


def test_once_it_is_mended_the_run_loses_no_pair_and_buys_no_answer_twice(provider):
    provider.respond = acting(judge=lambda seen: Fail(400))
    run = evaluate(comparison(12)).run
    provider.respond = acting()
    services.resume(run)
    work()
    assert (summary_of(run).scores.assessment.scored, answers(provider)) == (12, 24)


def test_a_model_that_turns_down_only_the_skill_stops_the_run_too(provider):
    provider.respond = acting(lambda seen: Fail(400) if "QUALITY" in seen.system else "Hello.")
    run = evaluate(comparison(40), concurrency=4).run
    assert run.status == "failed" and answers(provider) < 30


def test_tasks_that_are_turned_down_before_a_slow_reply_comes_stop_nothing(provider):
    def has_turned_down_three():
        try:
            return Step.objects.filter(state=Step.State.FAILED).count() >= 2 * 3
        finally:
            connection.close()

    def answer(seen):
        if any(f"Question {number}?" in seen.text for number in last_in_the_order):
            return Fail(400)
        wait_for(has_turned_down_three)
        return planted.answer(seen)

    last_in_the_order = (4, 8, 7)
    provider.respond = acting(answer)
    summary = evaluate(comparison(8))
    assert (summary.run.status, len(summary.unscored)) == ("done", 3)


def test_the_rest_of_a_batch_buys_no_answer_for_that_judge(provider):
    provider.respond = acting(judge=lambda seen: Fail(400))
    start_batch(30, tasks=4)
    work()
    assert set(Run.objects.values_list("status", flat=True)) <= {"failed", "done"}
    assert answers(provider) < 30 * 4
