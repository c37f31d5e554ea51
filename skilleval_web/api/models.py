"""What a request for a run asked beyond the run itself."""

import uuid

from django.db import models
from django.utils import timezone

from evals.models import Run
from skilleval_web.accounts.models import Token


class Submission(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    token = models.ForeignKey(Token, models.CASCADE)
    idempotency_key = models.CharField(max_length=255, blank=True, db_index=True)
    fingerprint = models.CharField(max_length=64, help_text="The hash of what was asked for.")
    page_url = models.TextField()
    callback_url = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"submission of {self.run_id}"


class Callback(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="callbacks")
    # Fixed at the first attempt, so that every attempt says the same.
    body = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # None once it is delivered or given up.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    outcome = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.id)


def queue_callback(run: Run, **_: object) -> None:
    """In the transaction that ends the run, so that no crash can lose it."""
    if submission := Submission.objects.filter(run=run).exclude(callback_url="").first():
        submission.callbacks.create()
