"""These rows are kept ready for histories and the portfolio, and can be rebuilt from the runs."""

from django.db import models

from evals.models.runs import Run
from evals.models.skills import Skill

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
    # It is outdated once the run has ended again, or another release reads it.
    ended_at = models.DateTimeField(null=True)
    release = models.CharField(max_length=50)
    # Both are compressed JSON.
    report = models.BinaryField()
    json_report = models.BinaryField()

    def __str__(self) -> str:
        return f"report of {self.run_id}"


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
    # This run speaks for the skill: see `portfolio.standing`.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    scale = models.FloatField(null=True, help_text="The largest effect that the run could have.")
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
