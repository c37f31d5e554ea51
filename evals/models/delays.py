"""These records say why a run is not moving: its provider is down, or no worker answers."""

from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

# A worker that has missed this many seconds of heartbeats is taken to be gone.
SILENCE = timedelta(seconds=12)


class Outage(models.Model):
    """Every call that a job makes to a model fails, so its steps wait and take turns to probe."""

    # This is the id of a run or a batch.
    job_id = models.CharField(max_length=12)
    # This model's steps wait. The one that fails may be another that they call, as a simulator is.
    model = models.CharField(max_length=200)
    failing_model = models.CharField(max_length=200, blank=True, default="")
    error = models.TextField()
    since = models.DateTimeField()
    probe_at = models.DateTimeField()
    # It has outlasted the time allowed, so the job asks no more of this model.
    is_given_up = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job_id", "model"], name="one_outage_each")]

    def __str__(self) -> str:
        return f"outage of {self.what_is_down}"

    @property
    def what_is_down(self) -> str:
        return self.failing_model or self.model


class WorkerProcess(models.Model):
    """Each of the server's workers updates its row every few seconds, by the database's clock."""

    name = models.CharField(primary_key=True, max_length=300)
    steps_in_flight = models.PositiveIntegerField(default=0)
    # This says which real clients and which sandboxes it has.
    abilities = models.JSONField(default=dict)
    seen_at = models.DateTimeField()
    # A worker that lives but is never woken, as when the broker is down, does no work either.
    looked_for_work_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def living(cls) -> "models.QuerySet[WorkerProcess]":
        return cls.objects.filter(seen_at__gt=Now() - SILENCE)
