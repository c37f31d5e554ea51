"""Work of any size is accepted at once, and laid out as the workers get to it."""

import os
import socket

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evals.engine.runs import control, endings, layout
from evals.engine.runs.owners import this_process
from evals.models import Pair, Run
from evals.reports.usage import progress
from evals.services import Origin
from tests.support.fake_provider import Fail
from tests.support.planted import acting
from tests.support.runs import evaluate, start, start_batch, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _four_pairs_at_a_time(provider, monkeypatch):
    provider.respond = acting()
    monkeypatch.setattr(layout, "PAIRS_AT_A_TIME", 4)


def test_accepting_a_hundred_rounds_creates_no_more_rows_than_one():
    assert start(runs=100).pairs.count() == start(runs=1).pairs.count() == 4


def test_progress_counts_the_steps_that_are_not_laid_out_yet():
    assert progress(start(runs=100).all_runs()).total == 6 * 100 * 4


def test_pairs_that_are_not_laid_out_yet_are_pending():
    summary = summary_of(start(runs=3))
    assert sorted((pair.task_index, pair.round) for pair in summary.pairs) == [
        (task, number) for task in range(6) for number in (1, 2, 3)
    ]


def test_a_run_laid_out_in_parts_does_each_pair_once(provider):
    summary = evaluate(runs=3)
    assert summary.scores.assessment.scored == 18
    assert len(provider.requests) == 18 * 4


def test_progress_ends_whole_though_judgements_were_skipped(provider):
    provider.respond = lambda seen: Fail(400) if "Question 2?" in seen.text else acting()(seen)
    found = progress(evaluate().run.all_runs())
    assert found.done == found.total == 24


def test_a_batch_lays_out_only_its_first_run_and_then_does_them_all():
    batch = start_batch(5)
    assert Pair.objects.count() == 2
    work()
    assert batch.status == "done"
    assert Pair.objects.filter(outcome__isnull=False).count() == 10


def test_cancelling_takes_as_many_queries_for_a_large_batch_as_for_a_small_one():
    def queries_to_cancel(batch):
        with CaptureQueriesContext(connection) as queries:
            control.cancel(batch, "Enough.")
        assert batch.status == "cancelled"
        return len(queries)

    assert queries_to_cancel(start_batch(20)) == queries_to_cancel(start_batch(2))


def test_a_run_whose_worker_died_while_concluding_it_is_concluded_by_another(monkeypatch, provider):
    with monkeypatch.context() as crash:
        crash.setattr(endings, "conclude", lambda run_id: None)
        run = evaluate(runs=2).run
    assert run.status == "running"

    Run.objects.update(conclude_by="2020-01-01T00:00Z")
    work()

    assert summary_of(run).verdict == "helps"
    assert len(provider.requests) == 48


def test_a_run_cancelled_while_it_is_being_concluded_stays_cancelled(monkeypatch):
    store = endings._store_result

    def cancelled_first(run, *result):
        control.cancel(run, "Enough.")
        store(run, *result)

    monkeypatch.setattr(endings, "_store_result", cancelled_first)
    run = evaluate().run
    assert (run.status, run.verdict) == ("cancelled", "")


def test_a_restarted_container_with_the_same_process_id_takes_up_no_run_unasked(provider):
    run = start(origin=Origin(owner=f"{os.getpid()}@{socket.gethostname()}#earlier"))

    work(this_process())
    assert provider.requests == []

    control.resume(run, this_process())
    work(this_process())
    assert summary_of(run).run.status == "done"
