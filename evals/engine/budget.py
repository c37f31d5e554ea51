"""Reserve the most that a call can cost before it is made, and book what it did cost after."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, QuerySet, Sum

from evals.engine import sql
from evals.models import Call, Policy, Run, Spend, Step
from evals.models.spending import this_month
from evals.numbers import dollars
from evals.plans.estimate import calls_of_one_round
from evals.plans.plan import Plan
from evals.providers.messages import Request, Usage
from evals.providers.registry import display_name, provider_of

# What a provider wraps around a request.
OVERHEAD_TOKENS = 500
# Of a request as JSON, for each estimated token.
BYTES_ALLOWED_PER_TOKEN = 6


class OverBudgetError(Exception):
    """The call cannot be paid for. The message says why, and what to do."""


@dataclass(frozen=True)
class Limit:
    name: str
    amount: Decimal
    spend: QuerySet[Spend] | QuerySet[Run]
    # The steps whose reservations count against it.
    steps: Q
    remedy: str


def spent(rows: QuerySet[Spend] | QuerySet[Run]) -> Decimal:
    return rows.aggregate(total=Sum("cost"))["total"] or Decimal(0)


def spent_this_month() -> Decimal:
    return spent(Spend.objects.filter(month=this_month()))


def unpriced(policy: Policy, model: str) -> str:
    """Why the budget forbids this model, if it does."""
    if policy.monthly_budget is None or policy.cost(model, Usage(input_tokens=1)) is not None:
        return ""
    return (
        f"{display_name(model)} has no known price, and there is a budget. "
        "An administrator can give one."
    )


def reserve(policy: Policy, step: Step, request: Request) -> Decimal | None:
    """The amount reserved, or None while calls in flight hold what is left of a limit."""
    if not (limits := list(_limits(policy, step.run))):
        return Decimal(0)
    sent = len(request.model_dump_json().encode())
    most = policy.cost(request.model, _largest_usage(sent, request.max_tokens))
    if most is None:
        raise OverBudgetError(unpriced(policy, request.model) or "A model has no known price.")
    if not most:
        return most
    # A list, so that a limit which is used up raises even while another only has to wait.
    if not all([_has_room(limit, step, most) for limit in limits]):  # noqa: C419
        return None
    Step.objects.filter(pk=step.pk).update(reserved=most)
    return most


def book(run: Run, call: Call, reserved: Decimal) -> None:
    """A call whose usage went unreported is booked at its reservation."""
    amounts = (reserved if call.cost is None else call.cost, int(call.cost is None))
    sql.changes(
        "UPDATE evals_run SET cost = cost + %s, unpriced_calls = unpriced_calls + %s WHERE id = %s",
        *(*amounts, run.id),
    )
    sql.changes(
        "INSERT INTO evals_spend (month, skill, person, from_ci, cost, unpriced_calls, calls)"
        " VALUES (%s, %s, %s, %s, %s, %s, 1)"
        " ON CONFLICT (month, skill, person, from_ci) DO UPDATE SET"
        " cost = evals_spend.cost + excluded.cost, calls = evals_spend.calls + 1,"
        " unpriced_calls = evals_spend.unpriced_calls + excluded.unpriced_calls",
        *(this_month(), run.plan.subject, run.started_by, run.from_ci, *amounts),
    )


def dearest_call(plan: Plan) -> Decimal:
    """About the largest reservation that the plan will make."""
    policy, sizes = Policy.current(), dict.fromkeys(plan.models.values(), 0)
    for model, usage in calls_of_one_round(plan):
        sizes[model] = max(sizes[model], BYTES_ALLOWED_PER_TOKEN * usage.input_tokens)
    longest = {plan.model: plan.max_tokens}
    if plan.judge:
        usual = provider_of(plan.judge).default_max_tokens
        longest[plan.judge] = max(usual, longest.get(plan.judge, 0))
    costs = (policy.cost(m, _largest_usage(size, longest[m])) for m, size in sizes.items())
    return max(cost or Decimal(0) for cost in costs)


def _limits(policy: Policy, run: Run) -> Iterator[Limit]:
    if (budget := policy.monthly_budget) is not None:
        month, remedy = Spend.objects.filter(month=this_month()), "An administrator can raise it."
        yield Limit("The monthly budget", budget, month, Q(), remedy)
        if policy.ci_percent and not run.from_ci:
            share = budget * (100 - policy.ci_percent) / 100
            name = "Outside CI, the monthly budget"
            yield Limit(name, share, month.filter(from_ci=False), Q(run__from_ci=False), remedy)
    if run.max_cost is not None:
        runs, remedy = run.with_its_batch(), "Resume it with a higher limit."
        yield Limit("The cost limit", run.max_cost, runs, Q(run__in=runs), remedy)


def _has_room(limit: Limit, step: Step, most: Decimal) -> bool:
    left = max(limit.amount - spent(limit.spend), Decimal(0))
    if most > left:
        raise OverBudgetError(
            f"{limit.name} of {dollars(limit.amount)} has {dollars(left)} left, and the next call "
            f"could cost {dollars(most)}. {limit.remedy}"
        )
    in_flight = Step.objects.filter(limit.steps, state=Step.State.LEASED).exclude(pk=step.pk)
    return bool(most + (in_flight.aggregate(total=Sum("reserved"))["total"] or 0) <= left)


def _largest_usage(request_bytes: int, max_tokens: int) -> Usage:
    """No token is shorter than a byte, and writing to the prompt cache is the dearest input."""
    sent = request_bytes + OVERHEAD_TOKENS
    return Usage(input_tokens=sent, cache_write_tokens=sent, output_tokens=max_tokens)
