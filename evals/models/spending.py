"""What may be spent, and what was."""

from copy import copy
from datetime import date
from decimal import Decimal

from django.db import models
from django.utils import timezone

from evals.models.skills import project_field
from evals.plans.permissions import Permission
from evals.providers import prices
from evals.providers.messages import Usage
from evals.providers.prices import Prices


def this_month() -> date:
    return timezone.now().date().replace(day=1)


class Policy(models.Model):
    """These are an administrator's rules. There is one row, or none while nothing has been set."""

    monthly_budget = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True)
    ci_percent = models.PositiveSmallIntegerField(
        default=0, help_text="Of the budget, kept for CI."
    )
    # Each is written `provider:model`. An empty list allows every hosted model.
    allowed_models = models.JSONField(default=list, blank=True)
    # Advice goes by this model. Without one, it goes by each skill's first model.
    main_model = models.CharField(max_length=200, blank=True, default="")
    # This gives the most calls at once for each provider, over all workers.
    provider_limits = models.JSONField(default=dict, blank=True)
    # These are `Prices`, which beat the list prices.
    prices = models.JSONField(default=dict, blank=True)
    callback_hosts = models.JSONField(default=list, blank=True)
    allowed_commands = models.JSONField(default=list, blank=True)
    allowed_hosts = models.JSONField(default=list, blank=True)
    allows_hidden_tests = models.BooleanField(default=False)
    allows_clients = models.BooleanField(default=False)
    allows_images = models.BooleanField(default=False)
    allows_builds = models.BooleanField(default=False)
    alert_webhook = models.TextField(blank=True)
    # Evidence older than this is dropped. Without it, all is kept.
    evidence_days = models.PositiveIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return "the policy"

    @classmethod
    def current(cls) -> "Policy":
        return next(iter(cls.objects.all()), None) or cls(pk=1)

    def gives(self, permission: Permission) -> bool:
        allowed = getattr(self, permission.rule)
        return permission.name in allowed if permission.name else bool(allowed)

    def give(self, permission: Permission) -> None:
        """Save only that rule, as other pages set the rest."""
        if not self.gives(permission):
            now = [*getattr(self, permission.rule), permission.name] if permission.name else True
            setattr(self, permission.rule, now)
            self.save(update_fields=None if self._state.adding else [permission.rule])

    def with_prices(self, more: Prices) -> "Policy":
        """Give a copy that also knows these prices. An administrator's own come first."""
        policy = copy(self)
        policy.prices = {**more, **self.prices}
        return policy

    def cost(self, model: str, usage: Usage | None) -> Decimal | None:
        return prices.cost(model, usage, self.prices)

    def has_a_price_for(self, model: str) -> bool:
        return self.cost(model, Usage(input_tokens=1)) is not None


class Spend(models.Model):
    """A row is one person's month on one skill. It holds names, so deleting refunds nothing."""

    month = models.DateField()
    project = project_field()
    skill = models.CharField(max_length=200)
    person = models.CharField(max_length=150, blank=True)
    from_ci = models.BooleanField(default=False)
    cost = models.DecimalField(max_digits=15, decimal_places=9, default=0)
    calls = models.PositiveIntegerField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["month", "project", "skill", "person", "from_ci"], name="one_row_a_month"
            )
        ]

    def __str__(self) -> str:
        return f"{self.skill} in {self.month:%Y-%m}"
