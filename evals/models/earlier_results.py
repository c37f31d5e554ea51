"""What a run had found before rounds were added to it, or its failures were retried."""

from django.db import models

from evals.models.runs import Run


class EarlierResult(models.Model):
    """This lasts until the run has a new result, or is cancelled and goes back to this one."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"earlier result of {self.run_id}"
