"""A review is a person's blind choice between a pair's answers."""

from django.db import models

from evals.models.steps import Pair


class Review(models.Model):
    class Winner(models.TextChoices):
        BASELINE = "baseline"
        CANDIDATE = "candidate"
        TIE = "tie"

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="reviews")
    reviewer = models.CharField(max_length=150)
    winner = models.CharField(max_length=10, choices=Winner)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "reviewer"], name="one_review_each")]

    def __str__(self) -> str:
        return f"{self.reviewer} on {self.pair}: {self.winner}"

    @property
    def sign(self) -> int:
        """The sign that a pair's score has when the judge agrees."""
        return {"baseline": -1, "tie": 0, "candidate": 1}[self.winner]
