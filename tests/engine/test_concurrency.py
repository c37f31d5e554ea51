"""On PostgreSQL transactions overlap, so each of these races is forced to happen."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from django.db import connection

from evals.engine.runs.endings import fail_run
from evals.engine.steps import claims
from evals.engine.steps.worker import Worker
from evals.engine.storage.transactions import TRANSACTIONS_AT_ONCE, engine_transaction
from evals.models import Policy, Run, Skill, Step, Watch
from evals.portfolio import refresh, watches
from evals.services import Origin
from skilleval_web.api import models as api_models
from skilleval_web.api.models import Callback
from tests.support import library
from tests.support.api import Api
from tests.support.models import MODELS
from tests.support.planted import acting
from tests.support.runs import evaluate, start

pytestmark = pytest.mark.django_db(transaction=True)

# A thread that rightly waits for a lock never comes, so the other goes on after this long.
SECONDS_TO_MEET = 0.5


@pytest.fixture(autouse=True)
def _planted(provider, monkeypatch):
    provider.respond = acting()


def at_once(*actions):
    def in_its_thread(action):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(in_its_thread, actions))


def make_threads_meet(monkeypatch, module, name):
    """Two threads wait for each other on their way into this function, unless a lock forbids it."""
    meeting, function = threading.Barrier(2), getattr(module, name)

    def after_meeting(*arguments, **keywords):
        with suppress(threading.BrokenBarrierError):
            meeting.wait(SECONDS_TO_MEET)
        return function(*arguments, **keywords)

    monkeypatch.setattr(module, name, after_meeting)


def claim():
    return claims.Claimer(Run.SERVER).claim_next()


def test_two_claims_at_once_take_two_steps(monkeypatch):
    start()
    make_threads_meet(monkeypatch, claims, "_in_flight")
    first, second = at_once(claim, claim)
    assert first.step.pk != second.step.pk


def test_two_claims_at_once_keep_a_runs_concurrency(monkeypatch):
    start(concurrency=1)
    make_threads_meet(monkeypatch, claims, "_lease")
    at_once(claim, claim)
    assert Step.objects.filter(state="leased").count() == 1


def test_two_owners_claims_at_once_keep_a_providers_limit(monkeypatch):
    Policy.objects.create(pk=1, provider_limits={"openai": 1})
    start()
    start(origin=Origin(owner="1@elsewhere"))
    make_threads_meet(monkeypatch, claims, "_lease")
    at_once(claim, lambda: claims.Claimer("1@elsewhere").claim_next())
    assert Step.objects.filter(state="leased").count() == 1


def test_a_request_sent_twice_at_once_starts_one_run(monkeypatch):
    api, key = Api(), {"Idempotency-Key": "build-1"}
    make_threads_meet(monkeypatch, api_models.Submission.objects, "create")
    first, second = at_once(lambda: api.submit(key), lambda: api.submit(key))
    assert first.json()["id"] == second.json()["id"] == Run.objects.get().id


def test_two_last_runs_of_a_batch_that_end_at_once_send_one_callback(monkeypatch):
    Policy.objects.create(pk=1, callback_hosts=["127.0.0.1"])
    files = library.skill_files("one", tasks=1) | library.skill_files("two", tasks=1)
    Api().start("batches", repository=files, callback_url="http://127.0.0.1/hook", **MODELS)
    make_threads_meet(monkeypatch, api_models, "queue_if_ended")
    at_once(*(lambda run=run: fail_run(run.id, "Broken.") for run in Run.objects.all()))
    assert Callback.objects.count() == 1


def test_a_watch_that_is_stopped_while_it_advances_stays_stopped(monkeypatch):
    watches.start_watching(evaluate().run.candidate.skill, 7, "lead")
    is_advancing, is_stopped, sample = threading.Event(), threading.Event(), watches._sample

    def sample_slowly(*arguments):
        is_advancing.set()
        is_stopped.wait(SECONDS_TO_MEET)
        sample(*arguments)

    def stop():
        assert is_advancing.wait(60)
        Watch.objects.all().delete()
        is_stopped.set()

    monkeypatch.setattr(watches, "_sample", sample_slowly)
    at_once(watches.advance_watches, stop)
    assert not Watch.objects.exists()


@contextmanager
def taking_every_turn(slow_action):
    """`slow_action` gets a function that lasts until the block ends."""
    if connection.vendor != "postgresql":
        pytest.skip("SQLite runs one transaction at a time.")
    may_end = threading.Event()
    actions = [lambda: slow_action(lambda *_: may_end.wait(60))] * TRANSACTIONS_AT_ONCE
    with ThreadPoolExecutor(2) as threads:
        threads.submit(at_once, *actions)
        may_end.wait(SECONDS_TO_MEET)
        try:
            yield lambda action: threads.submit(at_once, action).result(timeout=20)
        finally:
            may_end.set()


def test_slow_transactions_let_no_lease_run_out():
    start()
    worker, step = Worker(Run.SERVER, lambda: None), claim().step
    worker._held[0] = step
    before = Step.objects.get(pk=step.pk).leased_until
    with taking_every_turn(lambda lasting: engine_transaction(lasting)()) as meanwhile:
        meanwhile(worker._renew)
    assert Step.objects.get(pk=step.pk).leased_until > before
    worker.close()


def test_slow_refreshes_of_a_status_leave_turns_for_steps(monkeypatch):
    start()
    skill = Skill.objects.get()

    def refresh_slowly(lasting):
        monkeypatch.setattr(refresh, "advise", lasting)
        refresh.refresh_status(skill)

    with taking_every_turn(refresh_slowly) as meanwhile:
        assert meanwhile(claim) != [None]
