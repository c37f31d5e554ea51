"""Cancelling more work on a finished run gives its result back, and loses nothing paid for."""

import threading

import pytest

from evals.engine.runs import control
from evals.engine.storage.pruning import prune
from evals.engine.storage.versions import delete_skill
from evals.models import Call, Run
from tests.support import planted
from tests.support.commands import PATIENCE_SECONDS
from tests.support.fake_provider import Fail
from tests.support.planted import acting, comparison
from tests.support.runs import as_json, evaluate, summary_of, work, working

pytestmark = pytest.mark.django_db(transaction=True)


def findings(run):
    summary = summary_of(run)
    report = as_json(summary)
    tasks = [(each.pair_scores, each.unscored) for each in summary.scores.tasks]
    return run.status, run.exit_code, run.steps_closed, run.step_count, report["headline"], tasks


def cancel_in_flight(run, provider, calls=3):
    """Work on the run, and cancel it while this call is being answered."""
    arrived, go_on = threading.Event(), threading.Event()

    def respond(seen):
        if len(provider.requests) == calls:
            arrived.set()
            go_on.wait(PATIENCE_SECONDS)
        return acting()(seen)

    provider.respond, provider.requests = respond, []
    with working():
        assert arrived.wait(PATIENCE_SECONDS)
        control.cancel(run, "No.")
        go_on.set()


@pytest.fixture(params=[False, True], ids=["reusing", "fresh"])
def finished(request, provider):
    provider.respond = acting()
    return evaluate(comparison(2), concurrency=1, fresh=request.param).run


def test_cancelled_rounds_give_back_the_result_each_time(finished, provider):
    before = findings(finished)
    for count in (3, 2):
        control.add_rounds(finished, count, Run.SERVER)
        cancel_in_flight(finished, provider)
        assert findings(finished) == before


def test_cancelled_rounds_are_not_paid_for_twice(finished, provider):
    control.add_rounds(finished, 1, Run.SERVER)
    cancel_in_flight(finished, provider)
    control.add_rounds(finished, 1, Run.SERVER)
    work()
    assert (summary_of(finished).rounds, len(provider.requests)) == (2, 8)


@pytest.mark.parametrize("drop", [lambda _: prune(0), delete_skill], ids=["prune", "delete"])
def test_the_answers_of_cancelled_rounds_go_with_the_rest(provider, drop):
    provider.respond = acting()
    run = evaluate(comparison(1), concurrency=1).run
    control.add_rounds(run, 1, Run.SERVER)
    cancel_in_flight(run, provider)
    drop(run.candidate.skill)
    assert not Call.objects.filter(reply__isnull=False).exists()


def test_a_cancelled_retry_gives_back_the_result_and_can_be_made_again(provider):
    provider.respond = acting(lambda s: Fail(400) if "n 2?" in s.text else planted.answer(s))
    run = evaluate(comparison(3), concurrency=1).run
    before = findings(run)
    control.retry_unscored(run, Run.SERVER)
    cancel_in_flight(run, provider)
    assert findings(run) == before
    control.retry_unscored(run, Run.SERVER)
    work()
    assert (summary_of(run).unscored, len(provider.requests)) == ([], 4)
