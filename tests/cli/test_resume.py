import itertools
import signal
import threading

import pytest

from tests.support.commands import wait_for
from tests.support.fake_provider import Fail
from tests.support.planted import acting
from tests.support.runs import FLAGS

STEPS, ANSWERED, IN_FLIGHT = 24, 10, 4


@pytest.fixture
def stalled(project, provider):
    """A running command with some calls paid for and some in flight, and what lets those end."""
    numbers, go_on = itertools.count(), threading.Event()
    provider.respond = lambda s: (next(numbers) < ANSWERED or go_on.wait(60)) and acting()(s)
    process = project.start(project.skill(), *FLAGS, "--concurrency", IN_FLIGHT)
    wait_for(lambda: len(provider.requests) == ANSWERED + IN_FLIGHT)
    yield process, go_on
    go_on.set()


def test_kill_9_loses_only_the_calls_in_flight(project, provider, stalled):
    process, go_on = stalled
    assert "no stopped run" in project.run("resume").stderr
    process.kill()
    process.wait(60)
    go_on.set()
    report = project.report("resume")
    assert (report["pairs"]["scored"], report["usage"]["calls"]) == (6, STEPS)
    assert len(provider.requests) == STEPS + IN_FLIGHT


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_pauses_and_keeps_the_calls_in_flight(
    project, provider, stalled, interruption
):
    process, go_on = stalled
    process.send_signal(interruption)
    assert any("Waiting to keep 4 calls" in line for line in process.stderr)
    go_on.set()
    run_id = process.stderr.read().split("skilleval resume ")[1].strip()
    assert (process.wait(60), len(provider.requests)) == (130, ANSWERED + IN_FLIGHT)

    project.report(project.skill("other", name="other", tasks=1, quality=3), *FLAGS)
    provider.requests.clear()
    assert project.report("resume", run_id)["pairs"]["scored"] == 6
    assert len(provider.requests) <= STEPS - ANSWERED - IN_FLIGHT


def test_a_second_ctrl_c_leaves_at_once(project, provider, stalled):
    process, go_on = stalled
    process.send_signal(signal.SIGINT)
    assert any("Waiting to keep" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    go_on.set()
    assert project.report("resume")["pairs"]["scored"] == 6


def test_a_bad_key_stops_with_its_cause_and_resumes_once_mended(project, provider):
    provider.respond = acting(judge=lambda seen: Fail(401, "bad-key"))
    result = project.run(project.skill(), *FLAGS)
    assert (result.returncode, result.stdout) == (2, "")
    assert "OPENAI_API_KEY" in result.stderr and "dummy-openai-key" not in result.stderr
    provider.respond = acting()
    assert project.report("resume")["avgDiff"] == 2
    assert sum(not seen.is_judge for seen in provider.requests) == 12
