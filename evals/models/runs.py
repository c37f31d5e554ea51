"""A comparison, frozen at the start, and how far it has come."""

import secrets
from functools import cached_property, lru_cache

from django.db import models
from django.dispatch import Signal

from evals.models.skills import SkillVersion, SuiteVersion
from evals.plans.plan import Kind, Plan
from judges.statistics import Effect

# Sent with `run`, inside the transaction that makes it done, failed or cancelled.
run_ended = Signal()
# Likewise when it is set going again, and so has no verdict any more.
run_reopened = Signal()


def new_run_id() -> str:
    return secrets.token_hex(6)


class RunQuerySet(models.QuerySet["Run"]):
    def comparisons(self) -> "RunQuerySet":
        return self.filter(kind=Kind.COMPARISON)

    def done(self) -> "RunQuerySet":
        # Not by status: SQLite would take that index, and read every run there is.
        return self.filter(exit_code__isnull=False)

    def with_names(self) -> "RunQuerySet":
        return self.select_related("candidate__skill", "baseline__skill", "suite__suite")


class Batch(models.Model):
    """Runs started together. They share one concurrency and one cost limit."""

    id = models.CharField(primary_key=True, max_length=12, default=new_run_id)
    # The skills that got no run, and why.
    left_out = models.JSONField(default=list)
    started_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id

    def all_runs(self) -> RunQuerySet:
        return Run.objects.filter(batch=self)


class Run(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    RESUMABLE = (Status.PAUSED, Status.FAILED)
    # The owner of every run that was submitted to a server.
    SERVER = "server"

    id = models.CharField(primary_key=True, max_length=12, default=new_run_id)
    kind = models.CharField(max_length=20, default=Kind.COMPARISON.value)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="runs")
    # A comparison always has a candidate and a suite.
    candidate = models.ForeignKey(SkillVersion, models.CASCADE, null=True, related_name="runs")
    baseline = models.ForeignKey(
        SkillVersion, models.CASCADE, null=True, related_name="+", db_index=False
    )
    suite = models.ForeignKey(SuiteVersion, models.CASCADE, null=True, related_name="runs")
    # Copied from the plan, for queries.
    model = models.CharField(max_length=200)
    judge = models.CharField(max_length=200, blank=True)
    concurrency = models.PositiveIntegerField()
    # One skill against none, and not from a side branch.
    sets_standing = models.BooleanField(default=False)

    # The hash of all that determines its calls, and which sampling of those this is.
    inputs = models.CharField(max_length=64, blank=True, db_index=True)
    attempt = models.PositiveIntegerField(default=1)

    # These two may be raised later.
    rounds = models.PositiveIntegerField(default=0)
    max_cost = models.DecimalField(max_digits=15, decimal_places=9, null=True)
    cost_share = models.FloatField(default=1, help_text="Of a batch's max_cost, for auto rounds.")

    # What it has paid so far.
    cost = models.DecimalField(max_digits=15, decimal_places=9, default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    cause = models.TextField(blank=True, help_text="Why it is paused, failed or cancelled.")
    # Only its owner spends on a run: the server, or one command-line process while that lives.
    owner = models.CharField(max_length=300)
    owned_until = models.DateTimeField(null=True)

    # Set when the run is done.
    verdict = models.CharField(max_length=12, blank=True)
    headline = models.TextField(blank=True)
    exit_code = models.PositiveSmallIntegerField(null=True)
    stopped_because = models.CharField(max_length=15, blank=True, help_text="Under auto.")
    effect_mean = models.FloatField(null=True)
    effect_low = models.FloatField(null=True)
    effect_high = models.FloatField(null=True)

    started_by = models.CharField(max_length=150, blank=True)
    from_ci = models.BooleanField(default=False)
    commit = models.CharField(max_length=100, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    ended_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "created_at"]),
            # Most runs have none, so looking for those by this index would read them all.
            models.Index(
                fields=["baseline"], condition=models.Q(baseline__isnull=False), name="run_baseline"
            ),
        ]

    def __str__(self) -> str:
        return self.id

    def all_runs(self) -> RunQuerySet:
        """So that what follows or steers a batch can do so for one run too."""
        return Run.objects.filter(pk=self.pk)

    def with_its_batch(self) -> RunQuerySet:
        return Run.objects.filter(batch=self.batch_id) if self.batch_id else self.all_runs()

    @property
    def skill_name(self) -> str:
        return self.candidate.skill.name if self.candidate else ""

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.id)

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def is_resumable(self) -> bool:
        return self.status in self.RESUMABLE

    @property
    def effect(self) -> Effect | None:
        if self.effect_mean is None or self.effect_low is None or self.effect_high is None:
            return None
        return Effect(self.effect_mean, self.effect_low, self.effect_high)


class FrozenPlan(models.Model):
    """Apart from its run, because it is large and the run's row is written often."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    data = models.JSONField()

    def __str__(self) -> str:
        return f"plan of {self.run_id}"


@lru_cache(maxsize=128)
def plan_of(run_id: str) -> Plan:
    return Plan.model_validate(FrozenPlan.objects.get(run_id=run_id).data)
