"""Reserve the most that a call can cost before it is made, and book what it did cost after."""

from decimal import Decimal

from django.db.models import QuerySet, Sum

from evals.engine import sql
from evals.models import Call, Policy, Run, Spend, Step
from evals.models.spending import this_month
from evals.numbers import dollars
from evals.plans.choosing import short
from evals.plans.plan import Side
from evals.providers.messages import Request, Usage

# What a provider wraps around a request.
OVERHEAD_TOKENS = 500


class OverBudgetError(Exception):
    """The call cannot be paid for. The message says why, and what to do."""


def spent(rows: QuerySet[Spend]) -> Decimal:
    return rows.aggregate(total=Sum("cost"))["total"] or Decimal(0)


def spent_this_month() -> Decimal:
    return spent(Spend.objects.filter(month=this_month()))


def unpriced(policy: Policy, model: str) -> str:
    """Why the budget forbids this model, if it does."""
    if policy.monthly_budget is None or policy.cost(model, Usage(input_tokens=1)) is not None:
        return ""
    return (
        f"{short(model)} has no known price, and there is a budget. An administrator can give one."
    )


def reserve(policy: Policy, step: Step, request: Request) -> Decimal | None:
    """The amount reserved, or None while calls in flight hold what is left of the budget."""
    if policy.monthly_budget is None:
        return Decimal(0)
    most = policy.cost(request.model, _largest_usage(request))
    if most is None:
        raise OverBudgetError(unpriced(policy, request.model))
    if not most:
        return most
    left = max(policy.monthly_budget - spent_this_month(), Decimal(0))
    if most > left:
        raise OverBudgetError(
            f"The monthly budget of {dollars(policy.monthly_budget)} has {dollars(left)} "
            f"left, and the next call could cost {dollars(most)}. An administrator can raise it."
        )
    in_flight = Step.objects.filter(state=Step.State.LEASED).exclude(pk=step.pk)
    if most + (in_flight.aggregate(total=Sum("reserved"))["total"] or 0) > left:
        return None
    Step.objects.filter(pk=step.pk).update(reserved=most)
    return most


def book(run: Run, call: Call, reserved: Decimal) -> None:
    """A call whose usage went unreported is booked at its reservation."""
    # From the plan, as the skill may have been deleted while the call was in flight.
    skill = next(iter(run.plan.arms[Side.CANDIDATE].skill_names), "")
    sql.changes(
        "INSERT INTO evals_spend (run_id, month, skill, person, cost, calls, unpriced_calls)"
        " VALUES (%s, %s, %s, %s, %s, 1, %s) ON CONFLICT (run_id, month) DO UPDATE SET"
        " cost = evals_spend.cost + excluded.cost, calls = evals_spend.calls + 1,"
        " unpriced_calls = evals_spend.unpriced_calls + excluded.unpriced_calls",
        *(run.id, this_month(), skill, run.started_by),
        *(reserved if call.cost is None else call.cost, int(call.cost is None)),
    )


def _largest_usage(request: Request) -> Usage:
    """No token is shorter than a byte, and writing to the prompt cache is the dearest input."""
    sent = len(request.model_dump_json().encode()) + OVERHEAD_TOKENS
    return Usage(input_tokens=sent, cache_write_tokens=sent, output_tokens=request.max_tokens)
