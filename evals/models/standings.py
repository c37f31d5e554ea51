"""What is kept ready for histories and the portfolio. All of it follows from the runs."""

from django.db import models

from evals.models.runs import Run
from evals.models.skills import Skill
from judges.values import Text, Value

NOT_MEASURED = "It has no verdict against no skill yet."


class TaskTally(Value):
    index: int
    mark: str
    diff: float | None
    scored: int
    lost_every_round: bool
    # Graded only: the candidate's total.
    total: float | None = None


class Figures(Value):
    scale: float
    margin: float
    tasks: dict[Text, TaskTally]
    won: int
    lost: int
    tied: int
    # Graded only: the candidate's share of each dimension's points, in percent.
    dimensions: dict[Text, float]
    # For one answer, as the provider counted them.
    added_tokens: int | None
    added_cost: float | None


class Tally(models.Model):
    """A finished comparison in brief, so that a history need not read its pairs."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    data = models.JSONField()

    def __str__(self) -> str:
        return f"tally of {self.run_id}"

    @property
    def figures(self) -> Figures:
        return Figures.model_validate(self.data)


class Standing(models.Model):
    """A skill's line in the portfolio."""

    class Advice(models.TextChoices):
        FIX = "fix"
        RETIRE = "retire"
        MEASURE_MORE = "measure-more", "Measure more"
        KEEP = "keep"

    skill = models.OneToOneField(Skill, models.CASCADE, primary_key=True)
    description = models.TextField(blank=True)
    # The latest with a verdict, against no skill and from a main branch.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    trend = models.JSONField(default=list)
    # The effect as a share of its scale, so that pairwise and graded skills sort together.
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
