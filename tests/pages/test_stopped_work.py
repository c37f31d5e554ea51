"""What the pages say of work that did not reach its end."""

import threading
from contextlib import contextmanager

from evals.engine.runs import control
from evals.models import Run
from evals.numbers import dollars
from tests.support import planted, searching
from tests.support.commands import PATIENCE_SECONDS
from tests.support.runs import evaluate, start, work, working

POLLING = 'hx-trigger="every'


@contextmanager
def cancelled_with_a_call_in_flight(run, provider):
    arrived, go_on = threading.Event(), threading.Event()

    def respond(seen):
        arrived.set()
        go_on.wait(PATIENCE_SECONDS)
        return planted.answer(seen)

    provider.respond = respond
    with working():
        assert arrived.wait(PATIENCE_SECONDS)
        control.cancel(run, "No.")
        try:
            yield
        finally:
            go_on.set()
    run.refresh_from_db()


def test_a_cancelled_runs_page_follows_the_spend_until_it_is_final(member, provider):
    run = start(concurrency=1)
    with cancelled_with_a_call_in_flight(run, provider):
        page = member.get(f"/runs/{run.id}").text
        assert POLLING in page and "1 call still under way" in page
    page = member.get(f"/runs/{run.id}").text
    assert run.cost and f"Cost: {dollars(run.cost)}" in page and POLLING not in page


def test_the_page_also_follows_the_spend_of_cancelled_rounds(member, provider):
    run = evaluate(planted.comparison(1), concurrency=1).run
    control.add_rounds(run, 1, Run.SERVER)
    with cancelled_with_a_call_in_flight(run, provider):
        assert POLLING in member.get(f"/runs/{run.id}").text
    run.all_runs().update(ended_at=run.ended_at.replace(year=2020, day=1))
    assert POLLING not in member.get(f"/runs/{run.id}").text


def test_a_search_whose_calls_failed_is_listed_as_failed(member, provider):
    provider.respond = planted.acting(judge=lambda seen: "No verdict.")
    searching.start()
    work()
    page = member.get("/runs").text
    assert ">Failed</span>" in page and ">Done</span>" not in page


def test_a_search_is_not_done_while_any_of_its_runs_has_failed(member, provider):
    batch = searching.start("trim", planted.comparison(searching.TASKS, body=searching.SECTIONS))
    control.fail(batch.runs.first(), "The key was refused.")
    work()
    page = member.get("/runs").text
    assert "The key was refused." in page and ">Done</span>" not in page
