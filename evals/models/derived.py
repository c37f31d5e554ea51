"""These rows are kept ready for histories and the portfolio, and can be rebuilt from the runs."""

from django.db import models
from django.utils.functional import cached_property

from evals import documents
from evals.models.runs import Run
from evals.models.skills import Skill
from judges.statistics import Effect
from judges.values import Text, Value
from judges.verdicts import Verdict

NOT_MEASURED = "It has no verdict against no skill yet."


class RunStats(models.Model):
    """This holds a finished comparison in brief, so that a history need not read its pairs."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="stats")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"stats of {self.run_id}"


class StoredReport(models.Model):
    """This holds a finished run's report, so that it is built only once."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    # It is outdated once the run has ended again, or other code reads it.
    ended_at = models.DateTimeField(null=True)
    release = models.CharField(max_length=50)
    # Both are compressed JSON.
    report = models.BinaryField()
    json_report = models.BinaryField()

    def __str__(self) -> str:
        return f"report of {self.run_id}"


class Finding(Value):
    """This is what a version's runs against no skill have shown on one model."""

    # This is the largest of those runs.
    run_id: str
    version: int
    verdict: Verdict
    effect: Effect
    scale: float
    # The verdict and the effect rest on this many.
    pairs: int
    runs: int = 1
    blind_spots: int = 0
    broken_tasks: tuple[Text, ...] = ()
    worse_tasks: tuple[Text, ...] = ()
    wins_some_task: bool = False


class SkillStatus(models.Model):
    """This is a skill's line in the portfolio."""

    class Advice(models.TextChoices):
        FIX = "fix"
        RETIRE = "retire"
        MEASURE_MORE = "measure-more", "Measure more"
        KEEP = "keep"

    skill = models.OneToOneField(Skill, models.CASCADE, primary_key=True, related_name="status")
    description = models.TextField(blank=True)
    listing = models.TextField(blank=True, help_text="What a host offers a model, if anything.")
    # These are by model. The advice follows one of them, and this is that one's largest run.
    findings = models.JSONField(default=dict)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    trend = models.JSONField(default=list)
    # This is the effect as a share of its scale, so that pairwise and graded skills sort together.
    strength = models.FloatField(null=True)
    win_rate = models.FloatField(null=True)
    added_tokens = models.IntegerField(null=True)
    added_cost = models.FloatField(null=True)

    advice = models.CharField(max_length=15, choices=Advice, default=Advice.MEASURE_MORE)
    reason = models.TextField(default=NOT_MEASURED)
    evidence = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    urgency = models.SmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.skill}: {self.advice}"

    @cached_property
    def by_model(self) -> dict[str, Finding]:
        found = {
            model: documents.load_if_readable(Finding, each)
            for model, each in self.findings.items()
        }
        return {model: finding for model, finding in found.items() if finding}

    @property
    def finding(self) -> Finding | None:
        return self.by_model.get(self.run.model) if self.run else None
