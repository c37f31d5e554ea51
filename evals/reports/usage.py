"""What a run's calls used and cost, and how far it has come."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Q, Sum

from evals.models import Run, Spend, Step
from evals.plans.estimate import total_cost

JUDGE = "judge"


@dataclass(frozen=True)
class Use:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    cost: Decimal | None = Decimal(0)

    @property
    def seconds_per_call(self) -> float | None:
        return self.seconds / self.calls if self.calls else None


def total(uses: Iterable[Use]) -> Use:
    parts = list(uses)
    return Use(
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        seconds=sum(part.seconds for part in parts),
        cost=total_cost(part.cost for part in parts),
    )


@dataclass(frozen=True)
class Metered:
    round: int
    # A side, or JUDGE.
    party: str
    use: Use


def metered(run: Run) -> list[Metered]:
    rows = (
        run.steps.filter(calls__isnull=False)
        .values("pair__round", "kind", "side")
        .annotate(
            count=Count("calls"),
            priced=Count("calls__cost"),
            cost=Sum("calls__cost"),
            sent=Sum("calls__input_tokens"),
            received=Sum("calls__output_tokens"),
            seconds=Sum("calls__seconds"),
        )
    )
    return [
        Metered(
            row["pair__round"],
            row["side"] if row["kind"] == Step.Kind.ANSWER else JUDGE,
            Use(
                calls=row["count"],
                input_tokens=row["sent"],
                output_tokens=row["received"],
                seconds=row["seconds"],
                cost=row["cost"] if row["priced"] == row["count"] else None,
            ),
        )
        for row in rows
    ]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    spent: Decimal | None


def progress(run: Run) -> Progress:
    steps = run.steps.aggregate(total=Count("pk"), open=Count("pk", filter=Q(state__in=Step.OPEN)))
    months = Spend.objects.filter(run_id=run.id)
    spent = total_cost(None if month.unpriced_calls else month.cost for month in months)
    return Progress(steps["total"] - steps["open"], steps["total"], spent)
