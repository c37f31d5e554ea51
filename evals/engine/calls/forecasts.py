"""What the records add to an estimate: how long replies really are, and which limit is near."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import fmean

from evals.engine.calls.budget import budgets
from evals.models import Call, Policy
from evals.numbers import dollars
from evals.plans.estimate import Estimate
from evals.plans.plan import Plan

LATEST_CALLS = 200
FEWEST_CALLS = 3


def usual_reply_tokens(model: str, purpose: str) -> int | None:
    """Count reasoning too. Give None until the model has made enough calls for this purpose."""
    # The first condition lets the database use the index. A call with no input went unreported.
    calls = Call.objects.filter(purpose__gt="", model=model, purpose=purpose, input_tokens__gt=0)
    latest = calls.order_by("-created_at").values_list("output_tokens", flat=True)[:LATEST_CALLS]
    return round(fmean(latest)) if len(latest) >= FEWEST_CALLS else None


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
