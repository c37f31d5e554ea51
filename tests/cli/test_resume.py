import itertools
import resource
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


def test_a_failure_that_resuming_cannot_mend_leads_to_a_run_that_buys_no_answer(project, provider):
    provider.respond = acting(judge=lambda seen: Fail(401, "bad-key"))
    assert "repeat the first command" in project.run(project.skill(), *FLAGS).stderr
    provider.respond = acting()
    assert project.report("greeter", *FLAGS, "--judge-max-tokens", 999)["avgDiff"] == 2
    assert sum(not seen.is_judge for seen in provider.requests) == 12


def test_an_outage_is_announced_and_resume_reopens_the_run_that_it_cut_short(project, provider):
    project.env["SKILLEVAL_OUTAGE_SECONDS"] = "1"
    provider.respond = acting(judge=lambda seen: Fail(503))
    result = project.run(project.skill(tasks=3), *FLAGS, "--concurrency", 12)
    assert result.returncode == 2 and "incomplete" in result.stdout
    assert "Waiting for the provider" in result.stderr and "skilleval resume" in result.stderr
    provider.respond, provider.requests = acting(), []
    assert (project.report("resume")["pairs"]["scored"], len(provider.requests)) == (3, 6)


def test_any_other_incomplete_run_is_only_printed_again(project, provider):
    provider.respond = acting(judge=lambda seen: Fail(400, "too-long"))
    report = project.report(project.skill(), *FLAGS, exit_code=2)
    provider.respond, provider.requests = acting(), []
    assert (project.report("resume", report["id"], exit_code=2), provider.requests) == (report, [])


@pytest.fixture
def on_a_full_disk(stalled):
    """The calls in flight have come back, and the process may write to no file."""
    process, go_on = stalled
    limit_file_size(process, 0)
    go_on.set()
    assert any("Free some space" in line for line in process.stderr)
    return process


def limit_file_size(process, size):
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can limit another process.")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_paid_replies_are_held_until_a_full_disk_has_room(provider, on_a_full_disk):
    limit_file_size(on_a_full_disk, resource.RLIM_INFINITY)
    assert (on_a_full_disk.wait(60), len(provider.requests)) == (0, STEPS)


def test_ctrl_c_ends_the_wait_for_a_full_disk(project, on_a_full_disk):
    on_a_full_disk.send_signal(signal.SIGINT)
    assert on_a_full_disk.wait(60) == 130
    said = on_a_full_disk.stderr.read()
    assert "skilleval resume" in said and "Traceback" not in said
    assert project.report("resume")["pairs"]["scored"] == 6
