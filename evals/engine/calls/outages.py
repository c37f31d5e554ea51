"""A job waits for a model that is down, and probes it, so that an outage costs it no pair.

A step that meets an outage is handed back, which frees its thread for other jobs. Until a probe
succeeds, no other step of that model is claimed. After `OUTAGE_SECONDS` the job gives up on it.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from evals.engine.steps.leases import release, still_held
from evals.engine.storage.transactions import engine_transaction
from evals.models import Outage, Step
from evals.providers.errors import OutageError
from evals.providers.registry import display_name
from evals.providers.retry import Backoff

LONGEST_SECONDS_BETWEEN_PROBES = 10
# A request that fails whenever it is sent looks like an outage if no other is being sent. Once the
# model has come back this often and the request has still failed, the fault is its own.
OUTAGES_A_STEP_MAY_MEET = 3
# A notice of a delay outlasts the wait itself, to cover the attempt that follows.
SECONDS_A_NOTICE_LINGERS = 5


@dataclass(frozen=True)
class Probe:
    outage_id: int
    # A step may call several models, and only a reply from this one ends the outage.
    model: str
    # Only a probe that is sent after the time is up can show that the outage was too long.
    is_last: bool


@engine_transaction
def postpone(step: Step, error: OutageError, probe: Probe | None) -> bool:
    """Hand the step back to wait for its model. Say False if it should fail instead."""
    has_met_too_many = probe is None and step.outages_met >= OUTAGES_A_STEP_MAY_MEET
    if has_met_too_many or not settings.OUTAGE_SECONDS:
        return False
    outages_met = F("outages_met") + int(probe is None)
    still_held(step).update(postponed_at=timezone.now(), outages_met=outages_met)
    if not release(still_held(step)):
        return True
    if probe:
        outage = Outage.objects.filter(pk=probe.outage_id, is_given_up=False)
        outage.update(error=str(error), is_given_up=probe.is_last)
    elif step.run.all_runs().active().exists():
        new = Outage(
            job_id=step.run.job_id,
            model=step.model,
            failing_model=error.model,
            error=str(error),
            since=timezone.now() - timedelta(seconds=error.seconds),
            probe_at=_next_probe(),
        )
        Outage.objects.bulk_create([new], ignore_conflicts=True)
    return True


def take_probe(outage: Outage) -> Probe | None:
    """Give None unless it is this worker's turn to try the model."""
    now = timezone.now()
    if Outage.objects.filter(pk=outage.pk, probe_at__lte=now).update(probe_at=_next_probe()):
        return Probe(outage.pk, outage.what_is_down, is_last=now >= gives_up_at(outage))
    return None


def gives_up_at(outage: Outage) -> datetime:
    return outage.since + timedelta(seconds=settings.OUTAGE_SECONDS)


@engine_transaction
def end(probe: Probe) -> None:
    Outage.objects.filter(pk=probe.outage_id).delete()


@engine_transaction
def pass_on(probe: Probe) -> None:
    """A step that ended without asking the model has shown nothing, so the next need not wait."""
    Outage.objects.filter(pk=probe.outage_id).update(probe_at=timezone.now())


def lost_reason(outage: Outage) -> str:
    return f"{display_name(outage.what_is_down)} was down for too long. {outage.error}"


def note_backoff(step: Step, model: str, backoff: Backoff) -> None:
    """Leave word of why the run is slow, for whoever shows its progress."""
    if backoff.error.rate_limited:
        reason = f"Rate limited by {display_name(model)}."
    elif backoff.looks_like_an_outage:
        reason = f"Waiting for the provider. {backoff.error}"
    else:
        return
    until = timezone.now() + timedelta(seconds=backoff.delay + SECONDS_A_NOTICE_LINGERS)
    run = step.run.all_runs().exclude(slowed_until__gt=until)
    engine_transaction(run.update)(slowed_by=reason, slowed_until=until)


def _next_probe() -> datetime:
    seconds = min(LONGEST_SECONDS_BETWEEN_PROBES, settings.OUTAGE_SECONDS / 10)
    return timezone.now() + timedelta(seconds=seconds)
