"""Work that is likely to meet a cost limit or a budget is warned of before it starts."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from evals.engine.budget import budgets
from evals.models import Policy
from evals.numbers import dollars
from evals.plans.estimate import Estimate
from evals.plans.plan import Plan


def likely_overruns(
    plans: Sequence[Plan], likely: Estimate, policy: Policy, *, from_ci: bool
) -> Iterator[str]:
    least, most = likely.least_cost, likely.cost
    if not least or not most:
        return
    price = dollars(most) if least == most else f"up to {dollars(most)}"
    # The runs of a batch share one limit.
    if (limit := plans[0].options.max_cost) and most > limit:
        # Automatic rounds end with a verdict at a cost limit, once the first one is paid for.
        outcome = "is likely to pause" if least > Decimal(str(limit)) else "may stop early"
        yield (
            f"The estimate of {price} is over the cost limit of {dollars(limit)}, so the run "
            f"{outcome}."
        )
    rooms = (each.room() for each in budgets(policy, from_ci=from_ci))
    if (room := min(rooms, key=lambda each: each.left, default=None)) and most > room.left:
        outcome = "is likely to" if least > room.left else "may"
        yield (
            f"{room}, and the estimate is {price}, so the run {outcome} pause. {room.limit.remedy}"
        )
