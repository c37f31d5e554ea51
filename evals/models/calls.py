"""A call is one request to a model, with its reply, usage and cost."""

import uuid

from django.db import models
from django.utils import timezone

from evals.models.runs import Run

LONGEST_MODEL_NAME = 200


class Call(models.Model):
    # The worker makes it, so that storing a call again after a lost commit stores it once.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.CharField(max_length=64, help_text="The hash of the request.")
    sample = models.CharField(max_length=250, help_text="Tells apart draws of the same request.")
    paid_by = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    model = models.CharField(max_length=200)
    # The reply named this as the model that wrote it, such as one dated version.
    served_model = models.CharField(max_length=LONGEST_MODEL_NAME, blank=True, default="")
    # Estimates go by the latest calls that had the same purpose.
    purpose = models.CharField(max_length=50, blank=True, default="")
    # A request that goes on from an earlier call's holds only the messages that it adds.
    follows = models.UUIDField(null=True)
    # These are packed by `models.texts`. Pruning empties them, and leaves what the call cost.
    request = models.JSONField(null=True)
    reply = models.JSONField(null=True)
    # An unusable reply is kept and counted, but never stands in for a call.
    usable = models.BooleanField()
    observations = models.JSONField(null=True, help_text="What the reply's tool calls gave.")
    # The last call of an answer that is reused whole has this, and that answer as observations.
    answer_key = models.CharField(max_length=64, blank=True, default="")

    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cost = models.DecimalField(max_digits=15, decimal_places=9, null=True, help_text="In USD.")
    seconds = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["key", "sample"]),
            models.Index(
                fields=["answer_key"], condition=models.Q(answer_key__gt=""), name="whole_answers"
            ),
            models.Index(
                fields=["model", "purpose", "created_at"],
                condition=models.Q(purpose__gt=""),
                name="calls_by_purpose",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.model} {self.key[:8]} {self.sample}"

    @staticmethod
    def sample_of(round_number: int, side: str, task_id: str) -> str:
        return f"{round_number}/{side}/{task_id}"
