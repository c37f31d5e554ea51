"""Real faults in real processes. Every pair is stored once, and no finished call bought twice."""

import itertools
import random
import threading

import pytest

from tests.support.commands import wait_for
from tests.support.fake_provider import Fail
from tests.support.planted import acting

pytestmark = pytest.mark.xdist_group("team")

TASKS, STEPS, ANSWERED, IN_FLIGHT = 10, 40, 12, 6


def assert_whole(team, run_id):
    run = team.ended(run_id)
    assert run["status"] == "done", run["cause"]
    assert run["report"]["pairs"] == {"scored": TASKS, "unscored": 0}
    assert (run["report"]["effect"]["mean"], run["report"]["usage"]["calls"]) == (2, STEPS)
    assert team.query("SELECT count(*) FROM evals_call WHERE paid_by_id = %s", run_id) == [(STEPS,)]
    booked = team.query("SELECT sum(calls) FROM evals_spend")
    assert booked == team.query("SELECT count(*) FROM evals_call")


@pytest.fixture
def midway(team):
    """A run with some calls stored and some in flight, and the event that lets those end."""
    numbers, go_on = itertools.count(), threading.Event()
    team.provider.respond = lambda s: (next(numbers) < ANSWERED or go_on.wait(120)) and acting()(s)
    run_id = team.submit(TASKS, concurrency=IN_FLIGHT)
    wait_for(lambda: len(team.provider.requests) == ANSWERED + IN_FLIGHT)
    yield run_id, go_on
    go_on.set()


def test_killed_workers_lose_only_their_calls_in_flight(team, midway):
    run_id, go_on = midway
    for worker in team.workers:
        worker.kill()
        worker.wait()
    go_on.set()
    team.workers = [team.worker(), team.worker("--beat")]
    assert_whole(team, run_id)
    assert len(team.provider.requests) == STEPS + IN_FLIGHT


def test_a_worker_that_is_asked_to_stop_keeps_its_calls_in_flight(team, midway):
    run_id, go_on = midway
    leaving = team.workers.pop(0)
    leaving.terminate()
    team.workers.append(team.worker())
    go_on.set()
    assert leaving.wait(60) == 0
    assert_whole(team, run_id)
    assert len(team.provider.requests) == STEPS


def test_flushing_redis_loses_nothing(team, midway):
    run_id, go_on = midway
    go_on.set()
    for _ in range(20):
        team.redis.client.flushall()
    assert_whole(team, run_id)
    assert len(team.provider.requests) == STEPS


def test_a_run_submitted_while_redis_is_down_is_done_once_it_is_back(team):
    team.redis.stop()
    try:
        run_id = team.submit(TASKS)
        assert team.is_healthy()
    finally:
        team.redis.start()
    assert_whole(team, run_id)
    assert len(team.provider.requests) == STEPS


def test_replies_that_arrive_while_postgresql_is_down_are_kept(team, midway):
    run_id, go_on = midway
    team.postgres.stop()
    try:
        go_on.set()
        # Longer than a lease, so that every lease has run out when it returns.
        threading.Event().wait(float(team.env["SKILLEVAL_LEASE_SECONDS"]) + 1)
    finally:
        team.postgres.start()
    wait_for(team.is_healthy)
    assert_whole(team, run_id)
    assert len(team.provider.requests) == STEPS


def test_every_message_delivered_twice_buys_nothing_twice(team):
    doubled, seen, is_over = [], set(), threading.Event()

    def double(monitor):
        for command in monitor.listen():
            words = command["command"].split(" ", 2)
            if is_over.is_set():
                return
            if words[:2] == ["LPUSH", "skilleval"] and words[2] not in seen:
                seen.add(words[2])
                doubled.append(team.redis.client.lpush("skilleval", words[2]))

    with team.redis.client.monitor() as monitor:
        doubling = threading.Thread(target=double, args=(monitor,))
        doubling.start()
        team.provider.delay = 0.1
        assert_whole(team, team.submit(TASKS))
        is_over.set()
        doubling.join()
    assert len(doubled) > 1 and "undecodable" not in team.log().lower()
    assert len(team.provider.requests) == STEPS


def test_a_provider_that_fails_three_calls_in_ten_costs_no_pair(team):
    failures, tries = [], {}

    def flaky(seen):
        tries[seen.text] = tries.get(seen.text, 0) + 1
        question = seen.text.partition("Question ")[2].split()[0]
        if random.Random(f"{question} {len(seen.text)} {tries[seen.text]}").random() < 0.3:
            failures.append(seen)
            return Fail(503)
        return acting()(seen)

    team.provider.respond = flaky
    assert_whole(team, team.submit(TASKS))
    assert len(failures) > STEPS / 5
    assert len(team.provider.requests) == STEPS + len(failures)


def test_cancelling_stops_the_spending_and_keeps_what_was_paid_for(team, midway):
    run_id, go_on = midway
    assert team.api.post(f"/runs/{run_id}/cancel").json()["status"] == "cancelled"
    go_on.set()
    paid = ANSWERED + IN_FLIGHT
    wait_for(lambda: team.api.get(f"/runs/{run_id}").json()["progress"]["done"] == paid)
    team.ended(team.submit(1))
    assert len(team.provider.requests) == paid + 4
    assert team.query("SELECT count(*) FROM evals_call WHERE paid_by_id = %s", run_id) == [(paid,)]
    assert team.query("SELECT count(*) FROM evals_pair WHERE run_id = %s", run_id) == [(TASKS,)]
    assert team.ended(run_id)["report"] is None
