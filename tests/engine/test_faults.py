"""An error is never a score, and what was paid for is never lost."""

import itertools
import json
import threading

import pytest
from django.core import serializers

from evals.engine.runs import control
from evals.engine.runs.submission import Origin
from evals.engine.steps import leases
from evals.engine.steps import performing as steps
from evals.engine.steps.claims import Claimer
from evals.engine.steps.performing import fail_step
from evals.kinds.comparison.reporting import wording
from evals.models import Call, FrozenPlan, Run, Step
from evals.models.runs import plan_of
from evals.plans.results import FailureCode
from tests.support import planted
from tests.support.commands import wait_for
from tests.support.fake_provider import Fail, Say
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import evaluate, start, summary_of, work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]


def test_a_baseline_that_always_fails_is_no_win(provider):
    provider.respond = acting(lambda seen: "fine" if "QUALITY" in seen.system else Fail(500))
    summary = evaluate(comparison(2))
    assert (summary.verdict, summary.run.effect, summary.gate.passed) == (
        "incomplete",
        None,
        False,
    )
    assert "The baseline's answer failed" in summary.unscored[0].unscored_reason
    assert not any(seen.is_judge for seen in provider.requests)


def test_passing_faults_cost_no_pair(provider):
    faults = iter([Fail(429, retry_after=0), Fail(500), Fail(529)])
    provider.respond = lambda seen: next(faults, None) or acting()(seen)
    assert evaluate().scores.assessment.scored == 6
    assert (len(provider.requests), Call.objects.count()) == (27, 24)


def test_one_refused_request_leaves_only_its_pair_unscored(provider):
    provider.respond = lambda s: Fail(400, "too-long") if "Question 3?" in s.text else acting()(s)
    summary = evaluate(comparison(10))
    assert [pair.task.id for pair in summary.unscored] == ["t3"]
    assert (summary.verdict, summary.scores.avg_diff) == ("helps", 2)


def test_an_unusable_judgement_is_asked_again_and_still_counted(provider):
    replies = iter(["I like both."])
    provider.respond = acting(judge=lambda seen: next(replies, None) or planted.judgement(seen))
    summary = evaluate(comparison(1))
    assert (summary.scores.avg_diff, summary.usage["judge"].calls) == (2, 3)


@pytest.mark.parametrize("reply", [verdict("A", 90), Say("", stop="refused")])
def test_a_judge_that_stays_unusable_leaves_the_pair_unscored_with_its_replies(provider, reply):
    provider.respond = acting(judge=lambda seen: reply)
    summary = evaluate(comparison(1))
    assert (summary.verdict, summary.scores.counts["neutral"]) == ("incomplete", 0)
    assert "no usable reply in 3 tries" in summary.scores.tasks[0].reasoning
    assert Call.objects.filter(usable=False).count() == 6


@pytest.mark.parametrize(("stop", "text"), [("finished", ""), ("refused", ""), ("cut-off", "He")])
def test_an_empty_refused_or_cut_off_answer_is_an_answer(provider, stop, text):
    provider.respond = lambda seen: Say(text, stop=stop) if "QUALITY" in seen.system else "hello"
    task = {"id": "t", "prompt": "Hi", "assertions": {"min_length": 3}}
    summary = evaluate(comparison([task]), judge_provider="none")
    assert summary.scores.avg_diff == -3
    is_flagged = any("1 with greeter, 0 with no" in note for note in wording.notes(summary))
    assert is_flagged == (stop == "cut-off")


@pytest.mark.parametrize(
    "fault", [Fail(401, "bad-key"), Fail(404, "unknown-model"), Fail(429, "quota")]
)
def test_a_fatal_fault_stops_the_run_at_once_and_resume_pays_for_nothing_twice(provider, fault):
    provider.respond = acting(judge=lambda seen: fault)
    run = evaluate(concurrency=1).run
    assert run.status == "failed"
    assert [seen.is_judge for seen in provider.requests] == [False] * 4 + [True]
    assert str(fault.status) in run.cause

    provider.respond = acting()
    control.resume(run, Run.SERVER)
    work()
    assert (summary_of(run).scores.assessment.scored, len(provider.requests)) == (6, 25)


def test_no_key_reaches_a_record_even_if_the_provider_echoes_it(provider):
    key = provider.env["OPENAI_API_KEY"]
    provider.respond = acting(judge=lambda seen: Fail(401, "bad-key"))
    evaluate(comparison(1))
    records = itertools.chain(Run.objects.all(), Step.objects.all(), Call.objects.all())
    assert key in json.dumps(provider.requests[0].headers)
    assert key not in serializers.serialize("json", records)


def test_a_call_stored_just_before_a_crash_is_not_bought_again(provider, monkeypatch):
    provider.respond = acting()
    with monkeypatch.context() as patch:
        patch.setattr(steps, "finish_step", lambda *_: 1 / 0)
        run = evaluate(comparison(1), concurrency=1).run
    assert (run.status, len(provider.requests)) == ("failed", 1)
    control.resume(run, Run.SERVER)
    work()
    assert (summary_of(run).scores.avg_diff, len(provider.requests)) == (2, 4)


@pytest.fixture
def long_running_database(monkeypatch):
    monkeypatch.setattr(leases, "database_uptime", lambda: 3600)


@pytest.mark.usefixtures("long_running_database")
def test_an_expired_lease_goes_to_another_worker_and_the_late_one_changes_nothing(provider):
    provider.respond = acting()
    run = start(comparison(1))
    lost = Claimer(Run.SERVER).claim_next().step
    work()
    assert summary_of(run).run.status == "running"

    Step.objects.filter(pk=lost.pk).update(leased_until="2020-01-01T00:00Z")
    leases.sweep()
    work()
    fail_step(lost, FailureCode.OTHER, "too late")
    assert summary_of(run).scores.avg_diff == 2
    assert set(run.steps.values_list("state", flat=True)) == {"done"}


@pytest.mark.parametrize(("uptime", "state"), [(31, "leased"), (39, "leased"), (41, "ready")])
def test_after_a_restart_workers_get_time_to_reconnect_and_then_to_renew(
    provider, monkeypatch, uptime, state
):
    start(comparison(1))
    step = Step.objects.filter(pk=Claimer(Run.SERVER).claim_next().step.pk)
    step.update(leased_until="2020-01-01T00:00Z")
    monkeypatch.setattr(leases, "database_uptime", lambda: uptime)
    leases.sweep()
    assert step.get().state == state


def test_a_lease_is_renewed_while_its_call_lasts(provider, settings):
    settings.LEASE_SECONDS = 0.2
    renewed = threading.Event()
    provider.respond = lambda seen: renewed.wait(60) and acting()(seen)
    run = start(comparison(1), concurrency=1)
    working = threading.Thread(target=work)
    working.start()
    first = wait_for(lambda: run.steps.filter(state="leased").first())
    wait_for(run.steps.filter(lease=first.lease, leased_until__gt=first.leased_until).exists)
    renewed.set()
    working.join()
    assert summary_of(run).scores.avg_diff == 2


@pytest.mark.usefixtures("long_running_database")
def test_the_run_of_a_vanished_command_is_paused_not_taken_over(provider):
    run = start(origin=Origin(owner="1@elsewhere"))
    with pytest.raises(control.RunStateError):
        control.resume(run, Run.SERVER)
    Run.objects.update(owned_until="2020-01-01T00:00Z")
    leases.sweep()
    work()
    assert (summary_of(run).run.status, provider.requests) == ("paused", [])


def test_the_least_served_run_goes_first(provider):
    large, small = start(comparison(20)), start(comparison(2))
    served = [Claimer(Run.SERVER).claim_next().step.run_id for _ in range(4)]
    assert served == [large.id, small.id, large.id, small.id]


def test_a_retry_buys_only_what_failed_and_more_rounds_only_themselves(provider):
    provider.respond = acting(lambda s: planted.answer(s) if "QUALITY" in s.system else Fail(400))
    run = evaluate(comparison(2)).run
    provider.respond = acting()
    control.retry_unscored(run, Run.SERVER)
    work()
    assert (summary_of(run).scores.assessment.scored, len(provider.requests)) == (2, 10)
    control.add_rounds(run, 3, Run.SERVER)
    assert (run.status, run.verdict) == ("queued", "")
    work()
    assert (summary_of(run).verdict, len(provider.requests)) == ("helps", 34)


def test_a_plan_that_cannot_be_read_fails_its_own_run_and_holds_up_no_other(provider):
    provider.respond = acting()
    broken, sound = start(), start(fresh=True)
    FrozenPlan.objects.filter(run=broken).update(data={"tasks": "damaged"})
    plan_of.cache_clear()
    work()
    broken.refresh_from_db()
    assert (broken.status, summary_of(sound).run.status) == ("failed", "done")
