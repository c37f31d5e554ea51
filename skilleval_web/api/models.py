"""What a request asked beyond its run or batch, and the messages that the server owes."""

import json
import uuid
from html import escape

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from evals.engine.storage.transactions import locked
from evals.models import Alert, Batch, Job, Policy, Run
from skilleval_web.accounts.models import Token


class Submission(models.Model):
    # Exactly one of these two is set.
    run = models.OneToOneField(Run, models.CASCADE, null=True)
    batch = models.OneToOneField(Batch, models.CASCADE, null=True)
    token = models.ForeignKey(Token, models.CASCADE)
    idempotency_key = models.CharField(max_length=255, blank=True, db_index=True)
    fingerprint = models.CharField(max_length=64, help_text="The hash of what was asked for.")
    page_url = models.TextField()
    callback_url = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"submission of {self.run_id or self.batch_id}"

    @property
    def job(self) -> Job:
        found = self.run or self.batch
        assert found is not None
        return found


class Callback(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # An alert has no submission, and goes to the administrator's webhook.
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="callbacks")
    # The body is fixed at the first attempt, so that every attempt says the same.
    body = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # Nothing is due once the callback is delivered or given up.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.id)


def queue_callback(job_id: str, **_: object) -> None:
    """The callback is queued in the transaction that ends a run, so no crash can lose it."""
    of_the_job = Submission.objects.filter(Q(run=job_id) | Q(batch=job_id)).exclude(callback_url="")
    # Of two last runs of a batch that end together, the lock lets the later one see the other.
    if submission := locked(of_the_job).first():
        queue_if_ended(submission)


def queue_if_ended(submission: Submission) -> None:
    if submission.callback_url and not submission.job.all_runs().filter(ended_at=None).exists():
        submission.callbacks.create()


def queue_alert(alert: Alert, **_: object) -> None:
    if Policy.current().alert_webhook:
        page = settings.PUBLIC_URL and settings.PUBLIC_URL + reverse("skill", args=[alert.skill_id])
        # Slack makes links and mentions only of what stands between angle brackets.
        text = f"{escape(alert.message, quote=False)} {page}".strip()
        Callback.objects.create(body=json.dumps({"text": text}))
