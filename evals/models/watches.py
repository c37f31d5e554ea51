"""Skills that are measured again on a schedule, and what that has found."""

from django.db import models
from django.dispatch import Signal

from evals.models.runs import Run
from evals.models.skills import Skill

# This is sent with `alert`, inside the transaction that stores it.
alert_raised = Signal()


class Watch(models.Model):
    class Stage(models.TextChoices):
        IDLE = "idle"
        CHECKING = "checking"
        CONFIRMING = "confirming"
        DIAGNOSING = "diagnosing"

    skill = models.OneToOneField(Skill, models.CASCADE, primary_key=True)
    every_days = models.PositiveIntegerField()
    # These are the options whose cost was agreed to.
    options = models.JSONField()
    started_by = models.CharField(max_length=150)
    due_at = models.DateTimeField(db_index=True)

    stage = models.CharField(max_length=10, choices=Stage, default=Stage.IDLE)
    reference = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    latest = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    # This gives each side's run that judges the new answers against the old.
    rematches = models.JSONField(default=dict)
    problem = models.TextField(blank=True, help_text="Why the last check could not be made.")

    def __str__(self) -> str:
        return f"watch on {self.skill}"


class Alert(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="alerts")
    cause = models.CharField(max_length=20)
    message = models.TextField()
    before = models.ForeignKey(Run, models.CASCADE, related_name="+")
    after = models.ForeignKey(Run, models.CASCADE, related_name="+")
    rematches = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    dismissed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.message
