"""A run is a plan that was frozen at its start, and how far it has come."""

import secrets
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from django.db import models
from django.dispatch import Signal
from django.utils.functional import cached_property

from evals import documents
from evals.models.skills import SkillVersion, SuiteVersion, project_field
from evals.models.texts import unpack
from evals.plans.blind_spots import BlindSpot
from evals.plans.plan import PLAN_TYPES, Plan
from evals.plans.results import NO_VERDICT
from evals.plans.scored_plan import ScoredPlan
from evals.providers.registry import display_name
from judges.statistics import Effect

# This is sent with `job_id`, inside the transaction in which any of that job's runs end.
run_ended = Signal()
# This is sent with `run`, inside the transaction that stores its result and before `run_ended`.
run_concluded = Signal()
# This is sent with `run_id`, once the transaction that ended or reopened the run is committed.
run_changed = Signal()

OwnPlan = TypeVar("OwnPlan", bound=Plan)

HAS_PAIRS_TO_LAY_OUT = models.Q(pairs_laid_out__lt=models.F("pair_count"), lost_to_outage="")


def new_run_id() -> str:
    return secrets.token_hex(6)


class RunQuerySet(models.QuerySet["Run"]):
    def done(self) -> "RunQuerySet":
        # A filter on the status would have SQLite take that index, and read every run there is.
        return self.filter(exit_code__isnull=False)

    def active(self) -> "RunQuerySet":
        return self.filter(status__in=Run.ACTIVE)

    def unfinished(self) -> "RunQuerySet":
        return self.filter(status__in=Run.ACTIVE + Run.RESUMABLE)

    def with_pairs_to_lay_out(self) -> "RunQuerySet":
        return self.filter(HAS_PAIRS_TO_LAY_OUT)

    def leading(self) -> "Run | None":
        """Give the run that best says how these are doing, which is the one slowed last."""
        return self.order_by(models.F("slowed_until").desc(nulls_last=True), "created_at").first()

    def with_names(self) -> "RunQuerySet":
        return self.select_related("candidate__skill", "baseline__skill", "suite__suite")


class Batch(models.Model):
    """The runs of a batch start together, and share one concurrency and one cost limit."""

    noun = "batch"

    id = models.CharField(primary_key=True, max_length=12, default=new_run_id)
    # This lists the skills that got no run, and why.
    skipped = models.JSONField(default=list)
    # A batch that looks for an edit plans its later stages by this.
    search = models.JSONField(null=True)
    # A skill that got no run, and so no gate of its own, can still fail the batch's.
    has_gate = models.BooleanField(default=False)
    fails_on_blind_spots = models.BooleanField(default=False)
    started_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id

    def all_runs(self) -> RunQuerySet:
        return Run.objects.filter(batch=self)

    @property
    def status(self) -> str:
        return least_finished(self.all_runs().values_list("status", flat=True).distinct())

    def leading_run(self) -> "Run | None":
        """One of its least finished runs stands for the batch."""
        return self.all_runs().filter(status=self.status).leading()

    @property
    def has_report(self) -> bool:
        """Where only some runs have stopped short, the others still have something to say."""
        status = self.status
        if status in Run.ACTIVE:
            return False
        return status == Run.Status.DONE or self.all_runs().done().exists()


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
    # This owns every run that was submitted to a server.
    SERVER = "server"
    noun = "run"

    id = models.CharField(primary_key=True, max_length=12, default=new_run_id)
    kind = models.CharField(max_length=20)
    project = project_field()
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="runs")
    # A comparison always has a candidate and a suite.
    candidate = models.ForeignKey(SkillVersion, models.CASCADE, null=True, related_name="runs")
    baseline = models.ForeignKey(
        SkillVersion, models.CASCADE, null=True, related_name="+", db_index=False
    )
    suite = models.ForeignKey(SuiteVersion, models.CASCADE, null=True, related_name="runs")
    # These four are copied from the plan, for queries.
    model = models.CharField(max_length=200)
    baseline_model = models.CharField(max_length=200, blank=True, default="", db_default="")
    judge = models.CharField(max_length=200, blank=True)
    concurrency = models.PositiveIntegerField()
    # Such a run bears on its skill's line in the portfolio. None from a side branch does.
    counts_for_status = models.BooleanField(default=False)
    # It would count, but has only some of its skill's tasks. So it can only confirm or clear those.
    is_of_a_part = models.BooleanField(default=False)
    # It was asked for only some tasks, as a trial, and so is no measurement of its skill at all.
    is_partial = models.BooleanField(default=False, db_default=False)

    # These are the hash of all that determines its calls, and which sampling of those this is.
    input_hash = models.CharField(max_length=64, blank=True, db_index=True)
    attempt = models.PositiveIntegerField(default=1)

    # These two may be raised later.
    rounds = models.PositiveIntegerField(default=0)
    max_cost = models.DecimalField(max_digits=15, decimal_places=9, null=True)
    cost_share = models.FloatField(default=1, help_text="Of a batch's max_cost, for auto rounds.")

    # A command line may bring prices of its own, in the form of the policy's.
    prices = models.JSONField(default=dict)

    # Pairs and their steps are created a few at a time, as the workers get to them.
    pair_count = models.PositiveIntegerField(default=0)
    pairs_laid_out = models.PositiveIntegerField(default=0)
    step_count = models.PositiveIntegerField(default=0)
    steps_closed = models.PositiveIntegerField(default=0)
    # Once its steps are all closed, one worker decides its result. From this time, any other may.
    conclude_by = models.DateTimeField(null=True)

    # This is what it has paid so far.
    cost = models.DecimalField(max_digits=15, decimal_places=9, default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)
    # These were sent and got no reply, so they may have been billed. The most that they could have
    # cost is part of `cost`.
    unanswered_calls = models.PositiveIntegerField(default=0)
    unanswered_cost = models.DecimalField(max_digits=15, decimal_places=9, default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    cause = models.TextField(blank=True, help_text="Why it is paused, failed or cancelled.")
    # A run that a budget or its cost limit has paused holds a `budget.Shortfall`.
    shortfall = models.JSONField(null=True)
    # When an outage lasts too long, this is why the pairs that it never reached are unscored.
    lost_to_outage = models.TextField(blank=True)
    # Until this time, its calls are known to be held up for this reason.
    slowed_by = models.TextField(blank=True)
    slowed_until = models.DateTimeField(null=True)
    # Only its owner spends on a run: the server, or one command-line process while that lives.
    owner = models.CharField(max_length=300)
    owned_until = models.DateTimeField(null=True)

    # The engine sets these when the run is done. Its plan holds the method that gave them.
    verdict = models.CharField(max_length=12, blank=True)
    exit_code = models.PositiveSmallIntegerField(null=True)
    stopped_because = models.CharField(max_length=15, blank=True, help_text="Under auto.")
    effect_mean = models.FloatField(null=True)
    effect_low = models.FloatField(null=True)
    effect_high = models.FloatField(null=True)
    effect_scale = models.FloatField(null=True, help_text="The largest effect there could be.")
    stored_blind_spots = models.JSONField(default=list)
    broken_tasks = models.JSONField(default=list)

    # The headline is derived after the run has ended, like its stats and its skill's status.
    headline = models.TextField(blank=True)
    needs_refresh = models.BooleanField(default=False, help_text="What is derived is outdated.")

    started_by = models.CharField(max_length=150, blank=True)
    # Whoever last set it going again pays from then on, and `from_ci` then says how they did it.
    continued_by = models.CharField(max_length=150, blank=True, default="", db_default="")
    from_ci = models.BooleanField(default=False)
    commit = models.CharField(max_length=100, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    ended_at = models.DateTimeField(null=True)
    pruned_at = models.DateTimeField(null=True, help_text="When its evidence was dropped.")
    is_being_pruned = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            # With the id in it, a list that leaves out some runs is counted from the index alone.
            models.Index(fields=["status", "created_at", "id"], name="run_by_status"),
            # Most runs have none, so looking for those by this index would read them all.
            models.Index(
                fields=["baseline"], condition=models.Q(baseline__isnull=False), name="run_baseline"
            ),
            models.Index(
                fields=["created_at"],
                condition=models.Q(needs_refresh=True),
                name="run_needs_refresh",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    def all_runs(self) -> RunQuerySet:
        return _row_of(self.pk).all()

    def leading_run(self) -> "Run":
        return self

    @property
    def job_id(self) -> str:
        return self.batch_id or self.id

    def job_row(self) -> "models.QuerySet[Run] | models.QuerySet[Batch]":
        """Give the row whose lock guards its concurrency and its cost limit."""
        return Batch.objects.filter(pk=self.batch_id) if self.batch_id else self.all_runs()

    def with_its_batch(self) -> RunQuerySet:
        return Run.objects.filter(batch=self.batch_id) if self.batch_id else self.all_runs()

    @property
    def baseline_name(self) -> str:
        on = f" on {display_name(self.baseline_model)}" if self.baseline_model else ""
        absence = self.candidate.absence if self.candidate else "no skill"
        return f"{self.baseline or absence}{on}"

    @property
    def has_a_rival(self) -> bool:
        """Its verdict then says which arm is better, and not whether a skill helps."""
        return bool(self.baseline_id or self.baseline_model)

    @property
    def skill_name(self) -> str:
        return self.candidate.skill.name if self.candidate else ""

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.id)

    def plan_as(self, shape: type[OwnPlan]) -> OwnPlan:
        """Give the plan to a caller that knows which kind of run this is."""
        assert isinstance(self.plan, shape)
        return self.plan

    @property
    def scored_plan(self) -> ScoredPlan:
        assert isinstance(self.plan, ScoredPlan)
        return self.plan

    @property
    def has_report(self) -> bool:
        return self.status == Run.Status.DONE

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def is_resumable(self) -> bool:
        return self.status in self.RESUMABLE

    @property
    def has_answers(self) -> bool:
        """Rounds may have been added since it was pruned."""
        return not (self.pruned_at and self.ended_at and self.pruned_at >= self.ended_at)

    @property
    def was_cut_short_by_outage(self) -> bool:
        return bool(self.lost_to_outage) and self.exit_code == NO_VERDICT and not self.pruned_at

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return [documents.load(BlindSpot, each) for each in self.stored_blind_spots]

    @property
    def effect(self) -> Effect | None:
        if self.effect_mean is None or self.effect_low is None or self.effect_high is None:
            return None
        return Effect(self.effect_mean, self.effect_low, self.effect_high)


class FrozenPlan(models.Model):
    """A plan is kept apart from its run, because it is large and the run is written often."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    data = models.JSONField()

    def __str__(self) -> str:
        return f"plan of {self.run_id}"


class EarlierResult(models.Model):
    """A run that is topped up or retried keeps its result, in case it is then cancelled."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"earlier result of {self.run_id}"


# A job is what was started. Both kinds are followed and steered through the same members.
Job = Run | Batch


def find_job(job_id: str) -> Job | None:
    return Run.objects.filter(pk=job_id).first() or Batch.objects.filter(pk=job_id).first()


def least_finished(statuses: Iterable[str]) -> str:
    """Give the status that stands for several runs."""
    found = set(statuses)
    order = ("running", "queued", "paused", "failed", "cancelled")
    return next((status for status in order if status in found), "done")


@lru_cache(maxsize=128)
def _row_of(run_id: str) -> RunQuerySet:
    """Every step writes to its run's row, and copying a query is quicker than building it."""
    return Run.objects.filter(pk=run_id)


@lru_cache(maxsize=128)
def plan_of(run_id: str) -> Plan:
    kind, document = FrozenPlan.objects.values_list("run__kind", "data").get(run=run_id)
    return documents.load(PLAN_TYPES[kind], unpack(document))
