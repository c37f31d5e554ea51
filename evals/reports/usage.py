"""What a run's calls used and cost, and how far it has come."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, F, Q, QuerySet, Sum

from evals.engine.storage.records import PARTY, calls_of
from evals.models import Run
from evals.plans.estimate import total_cost
from evals.plans.plan import JUDGE as JUDGE
from evals.plans.plan import SIMULATOR as SIMULATOR


@dataclass(frozen=True)
class UsageTotals:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    # The first is what this run paid. The second counts its reused calls at their price too.
    cost: Decimal | None = Decimal(0)
    cost_with_reuse: Decimal | None = Decimal(0)
    reused_calls: int = 0

    @property
    def seconds_per_call(self) -> float | None:
        return self.seconds / self.calls if self.calls else None


def total(uses: Iterable[UsageTotals]) -> UsageTotals:
    parts = list(uses)
    return UsageTotals(
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        seconds=sum(part.seconds for part in parts),
        cost=total_cost(part.cost for part in parts),
        cost_with_reuse=total_cost(part.cost_with_reuse for part in parts),
        reused_calls=sum(part.reused_calls for part in parts),
    )


@dataclass(frozen=True)
class Metered:
    round: int
    # A party is a side, JUDGE or SIMULATOR.
    party: str
    use: UsageTotals


def metered(run: Run) -> list[Metered]:
    paid = Q(call__paid_by=run)
    rows = (
        calls_of(run)
        .values(round=F("step__pair__round"), party=PARTY)
        .annotate(
            count=Count("call"),
            priced=Count("call__cost"),
            cost_with_reuse=Sum("call__cost"),
            bought=Count("call", filter=paid),
            bought_at_a_price=Count("call__cost", filter=paid),
            cost=Sum("call__cost", filter=paid, default=Decimal(0)),
            sent=Sum("call__input_tokens"),
            received=Sum("call__output_tokens"),
            seconds=Sum("call__seconds"),
        )
    )
    return [
        Metered(
            row["round"],
            row["party"],
            UsageTotals(
                calls=row["count"],
                input_tokens=row["sent"],
                output_tokens=row["received"],
                seconds=row["seconds"],
                cost=row["cost"] if row["bought_at_a_price"] == row["bought"] else None,
                cost_with_reuse=row["cost_with_reuse"] if row["priced"] == row["count"] else None,
                reused_calls=row["count"] - row["bought"],
            ),
        )
        for row in rows
    ]


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    spent: Decimal | None


def progress(runs: QuerySet[Run]) -> Progress:
    """The counts are kept on the runs, so that this costs the same for a run of any size."""
    sums = runs.aggregate(
        done=Sum("steps_closed", default=0),
        total=Sum("step_count", default=0),
        spent=Sum("cost", default=Decimal(0)),
        unpriced=Sum("unpriced_calls", default=0),
    )
    return Progress(sums["done"], sums["total"], None if sums["unpriced"] else sums["spent"])
