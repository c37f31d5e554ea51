"""A run's work: its pairs, and the leased steps that answer and judge them."""

from django.db import models

from evals.models.calls import Call
from evals.models.runs import Run, plan_of
from evals.plans.plan import Side
from judges.assertions import Check
from judges.tasks import Task
from judges.values import Value


class Outcome(Value):
    """How a scored pair came out."""

    score: float
    # The score, capped where the candidate missed a hard requirement.
    diff: float
    reasoning: str
    checks: dict[Side, tuple[Check, ...]]
    cut_off: tuple[Side, ...]
    # What cut them off, in words.
    limits_met: tuple[str, ...] = ()
    # Graded only: the points for each dimension.
    points: dict[Side, dict[str, float]] = {}
    # The judge's own score, before assertions bore on it.
    judged: float | None = None
    # These are None where the pair cannot show the judge's habit.
    orders_agree: bool | None = None
    by_position: bool | None = None
    by_length: bool | None = None


class Pair(models.Model):
    """Both arms' answers to one task in one round. It never ends both scored and unscored."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pairs")
    task_index = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    outcome_data = models.JSONField(null=True)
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

    @property
    def outcome(self) -> Outcome | None:
        return Outcome.model_validate(self.outcome_data) if self.outcome_data else None


class Step(models.Model):
    class Kind(models.TextChoices):
        ANSWER = "answer"
        JUDGEMENT = "judgement"

    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        LEASED = "leased"
        DONE = "done"
        FAILED = "failed"
        # A judgement of a pair that lacks an answer.
        SKIPPED = "skipped"

    OPEN = (State.WAITING, State.READY, State.LEASED)

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="steps", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    side = models.CharField(max_length=10, help_text="Whose answer it is about, or shows first.")
    provider = models.CharField(max_length=30)

    state = models.CharField(max_length=10, choices=State)
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    # For the call in flight. It counts only while the step is leased.
    reserved = models.DecimalField(max_digits=15, decimal_places=9, default=0)

    result = models.JSONField(null=True, help_text="What the runner or the judge gave.")
    error = models.TextField(blank=True)
    calls = models.ManyToManyField(Call, related_name="steps")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "kind", "side"], name="each_step_once")
        ]
        indexes = [
            models.Index(fields=["run", "state", "id"]),
            models.Index(fields=["state", "run"]),
        ]

    def __str__(self) -> str:
        return f"{self.kind} ({self.side}) for {self.pair}"
