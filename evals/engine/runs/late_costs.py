"""Calls that are in flight when a run stops are still paid for, so its cost can rise afterwards."""

from datetime import timedelta

from django.db.models.functions import Now
from django.utils import timezone

from evals.engine.steps.leases import LEASED
from evals.models import Job, Run
from evals.providers.settings import timeout_seconds


def calls_after_a_cancel(job: Job) -> int:
    cancelled = job.all_runs().filter(status=Run.Status.CANCELLED)
    return LEASED.filter(run__in=cancelled, leased_until__gt=Now()).count()


def cancelled_rounds_may_cost_more(run: Run) -> bool:
    """Their steps are deleted, so only the time tells that no call of theirs is in flight."""
    if not (run.has_report and run.cause and run.ended_at):
        return False
    return timezone.now() < run.ended_at + timedelta(seconds=timeout_seconds())
