"""A provider that is down costs a run time, and no pair."""

import itertools
import threading

import pytest
from django.utils import timezone

from evals.engine.runs import control
from evals.engine.runs.delays import Delays
from evals.engine.steps import claims
from evals.models import Outage, Run
from evals.reports.usage import progress
from tests.support.commands import wait_for
from tests.support.fake_provider import Fail
from tests.support.models import MODELS
from tests.support.planted import acting, comparison
from tests.support.runs import start, summary_of, working

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]

TASKS, STEPS, ANSWERED_FIRST = 30, 120, 20


class FailingProvider:
    """It answers some calls, and then fails the chosen ones until it is mended."""

    def __init__(self, provider, fails=lambda seen: True, failure=None):
        self.is_mended, self.answered = threading.Event(), []
        self._fails, self._failure = fails, failure or Fail(503)
        self._numbers = itertools.count()
        provider.respond = self._respond

    def _respond(self, seen):
        has_begun = next(self._numbers) >= ANSWERED_FIRST
        if has_begun and self._fails(seen) and not self.is_mended.is_set():
            return self._failure
        self.answered.append(seen)
        return acting()(seen)


@pytest.fixture
def patient(settings, monkeypatch):
    settings.OUTAGE_SECONDS = 600
    monkeypatch.setattr("evals.engine.calls.outages.LONGEST_SECONDS_BETWEEN_PROBES", 0.1)


def ended(run):
    wait_for(lambda: not run.all_runs().active().exists())
    return summary_of(run)


def cause(run):
    return Delays().cause_of(Run.objects.get(pk=run.pk))


@pytest.mark.parametrize(
    "fails",
    [lambda seen: True, lambda seen: seen.is_judge, lambda seen: not seen.is_judge],
    ids=["both models", "the judge", "the answering model"],
)
def test_a_short_outage_loses_no_pair_and_buys_nothing_twice(provider, patient, fails):
    failing, run = FailingProvider(provider, fails), start(comparison(TASKS))
    with working():
        wait_for(Outage.objects.exists)
        asked = len(provider.requests)
        wait_for(lambda: len(provider.requests) > asked + 10)
        failing.is_mended.set()
        summary = ended(run)
    assert (summary.scores.assessment.scored, len(failing.answered)) == (TASKS, STEPS)


def test_a_run_says_that_it_waits_and_its_progress_counts_no_failure(provider, patient):
    failing, run = FailingProvider(provider), start(comparison(TASKS))
    with working():
        wait_for(lambda: "Every call to" in cause(run))
        assert cause(run).startswith("Waiting for the provider.") and "HTTP 503" in cause(run)
        assert progress(run.all_runs()).done <= ANSWERED_FIRST
        failing.is_mended.set()
        ended(run)
    assert (cause(run), Outage.objects.count()) == ("", 0)


def test_a_run_says_that_it_is_rate_limited(provider, patient):
    failing = FailingProvider(provider, failure=Fail(429, retry_after=1))
    run = start(comparison(TASKS))
    with working():
        wait_for(lambda: cause(run).startswith("Rate limited by"))
        failing.is_mended.set()
        assert ended(run).scores.assessment.scored == TASKS


def test_another_models_run_goes_on_meanwhile(provider, patient):
    failing = FailingProvider(provider, lambda seen: seen.model in MODELS["model"])
    held_up = start(comparison(TASKS))
    with working() as worker:
        wait_for(Outage.objects.exists)
        other = start(comparison(TASKS, name="other"), model="gemini-3.5-flash")
        worker.wake()
        assert ended(other).verdict == "helps"
        failing.is_mended.set()
        assert ended(held_up).verdict == "helps"


def test_a_long_outage_ends_incomplete_and_resuming_buys_only_what_is_missing(provider, settings):
    settings.OUTAGE_SECONDS = 1
    failing, run = FailingProvider(provider), start(comparison(TASKS), runs=3)
    with working() as worker:
        summary = ended(run)
        assert (summary.verdict, summary.exit_code) == ("incomplete", 2)
        assert len(summary.unscored) + summary.scores.assessment.scored == 3 * TASKS
        failing.is_mended.set()
        control.resume(run, Run.SERVER)
        worker.wake()
        summary = ended(run)
    assert (summary.verdict, summary.unscored, len(failing.answered)) == ("helps", [], 3 * STEPS)
    assert not control.can_resume(run)


@pytest.mark.parametrize("is_laid_out", [False, True])
def test_a_slow_worker_loses_no_step_to_an_outage_that_a_resume_has_ended(
    provider, monkeypatch, is_laid_out
):
    run, survey, now = start(comparison(2)), claims._survey, timezone.now()
    if is_laid_out:
        claims.Claimer(Run.SERVER).claim_next()
    Outage.objects.create(job_id=run.id, model=run.model, since=now, probe_at=now, is_given_up=True)

    def survey_just_before_a_resume(owner):
        found = survey(owner)
        Outage.objects.all().delete()
        return found

    monkeypatch.setattr(claims, "_survey", survey_just_before_a_resume)
    claim = claims.Claimer(Run.SERVER).claim_next()
    assert claim and (claim.lost_reason, Run.objects.get().lost_to_outage) == ("", "")


def test_a_request_that_always_fails_is_no_outage(provider, patient):
    answered, failed_before = [], set()

    def respond(seen):
        if "Question 1?" not in seen.text:
            answered.append(seen)
            return acting()(seen)
        # Retries are so quick here that all could end before any other call got through.
        if seen.system in failed_before:
            wait_for(lambda: len(answered) > STEPS / 2)
        failed_before.add(seen.system)
        return Fail(500)

    provider.respond = respond
    run = start(comparison(TASKS))
    with working():
        assert [pair.task.id for pair in ended(run).unscored] == ["t1"]


def test_a_run_can_be_cancelled_while_it_waits(provider, patient):
    FailingProvider(provider)
    run = start(comparison(TASKS))
    with working():
        wait_for(Outage.objects.exists)
        control.cancel(run, "Enough.")
    assert (cause(run), Outage.objects.count()) == ("Enough.", 0)
