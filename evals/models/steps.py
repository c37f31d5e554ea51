"""A run's work: its pairs, and the leased steps that answer and judge them."""

from django.db import models

from evals.models.calls import Call
from evals.models.runs import Run, plan_of
from judges.tasks import Task


class Pair(models.Model):
    """A pair is both arms' answers to one task in one round. It is scored or unscored.

    One whose round is past its run's last is an extra pair, until added rounds reach it.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="pairs")
    task_index = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    outcome = models.JSONField(null=True)
    unscored_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "task_index", "round"], name="each_pair_once")
        ]

    def __str__(self) -> str:
        return f"{self.task.id}, round {self.round}"

    @property
    def task(self) -> Task:
        return plan_of(self.run_id).tasks[self.task_index]


class Step(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        LEASED = "leased"
        DONE = "done"
        FAILED = "failed"
        # A judgement is skipped when its pair lacks an answer.
        SKIPPED = "skipped"

    OPEN = (State.WAITING, State.READY, State.LEASED)

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="steps", db_index=False)
    kind = models.CharField(max_length=10)
    side = models.CharField(max_length=10, help_text="Whose answer it is about, or shows first.")
    provider = models.CharField(max_length=30)
    model = models.CharField(max_length=200, default="")
    # Only a worker that has these, such as a real client in some version, can do the step.
    needs = models.CharField(max_length=100, blank=True, default="")

    state = models.CharField(max_length=10, choices=State)
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    # This is for the call in flight, and counts only while the step is leased.
    reserved = models.DecimalField(max_digits=15, decimal_places=9, default=0)
    # This names the call that the step is making, so that an equal step waits for its reply.
    call_in_flight = models.CharField(max_length=64, blank=True)
    # An answer may wait for the simulator while it keeps that mark, so such a call has its own.
    shared_call_in_flight = models.CharField(max_length=64, blank=True, default="")
    # A step that met an outage goes to the back, so that a probe tries a different request.
    postponed_at = models.DateTimeField(null=True)
    outages_met = models.PositiveSmallIntegerField(default=0)

    result = models.JSONField(null=True, help_text="What the runner or the judge gave.")
    error = models.TextField(blank=True)
    failure = models.CharField(max_length=20, blank=True, default="", help_text="A FailureCode.")
    # Steps that failed for one and the same fault of the setup share this hash.
    rejection = models.CharField(max_length=64, blank=True, default="")
    calls = models.ManyToManyField(Call, related_name="steps")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "kind", "side"], name="each_step_once"),
            models.UniqueConstraint(
                fields=["call_in_flight"],
                condition=models.Q(state="leased") & ~models.Q(call_in_flight=""),
                name="one_step_for_each_call",
            ),
            models.UniqueConstraint(
                fields=["shared_call_in_flight"],
                condition=models.Q(state="leased") & ~models.Q(shared_call_in_flight=""),
                name="one_step_for_each_shared_call",
            ),
        ]
        indexes = [
            models.Index(fields=["run", "state", "id"]),
            models.Index(fields=["state", "run"]),
        ]

    def __str__(self) -> str:
        return f"{self.kind} ({self.side}) for {self.pair}"
