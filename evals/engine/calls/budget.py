"""The most that a call can cost is reserved before it is made, and its real cost booked after."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.expressions import Combinable

from evals import documents
from evals.engine.storage.transactions import lock
from evals.formats.files.layout import CONFIG_FILE
from evals.models import Call, Policy, Run, Spend, Step
from evals.models.spending import this_month
from evals.numbers import dollars
from evals.plans.options import OptionError
from evals.plans.plan import Plan
from evals.providers.messages import MOST_TOKENS_OF_AN_IMAGE, Relayed, Request, Usage
from evals.providers.prices import context_window
from evals.providers.registry import display_name
from judges.values import Value

# A provider wraps up to this many tokens around a request.
OVERHEAD_TOKENS = 500
# A request as JSON is assumed to have this many bytes for each estimated token.
BYTES_ALLOWED_PER_TOKEN = 6


class LimitCode(StrEnum):
    BUDGET = "budget"
    BUDGET_OUTSIDE_CI = "budget-outside-ci"
    COST_LIMIT = "cost-limit"


_RAISE_THE_BUDGET = "An administrator can raise it."
_NAMES_AND_REMEDIES = {
    LimitCode.BUDGET: ("The monthly budget", _RAISE_THE_BUDGET),
    LimitCode.BUDGET_OUTSIDE_CI: ("Outside CI, the monthly budget", _RAISE_THE_BUDGET),
    LimitCode.COST_LIMIT: ("The cost limit", "Resume it with a higher limit."),
}


class Shortfall(Value):
    """A run that a limit has paused stores which limit it was, and what its next call needs."""

    limit: LimitCode
    needed: Decimal


class OverBudgetError(Exception):
    """The call cannot be paid for. The message says why, and what to do."""

    def __init__(self, message: str, shortfall: Shortfall | None = None) -> None:
        super().__init__(message)
        self.shortfall = shortfall


@dataclass(frozen=True)
class Reservation:
    # The call is priced by the policy that it was reserved under.
    policy: Policy
    amount: Decimal


@dataclass(frozen=True)
class Limit:
    code: LimitCode
    amount: Decimal
    spend: QuerySet[Spend] | QuerySet[Run]
    # The reservations of these steps count against it.
    steps: Q

    @property
    def name(self) -> str:
        return _NAMES_AND_REMEDIES[self.code][0]

    @property
    def remedy(self) -> str:
        return _NAMES_AND_REMEDIES[self.code][1]

    def room(self) -> "Room":
        return Room(self, max(self.amount - spent(self.spend), Decimal(0)))


@dataclass(frozen=True)
class Room:
    limit: Limit
    left: Decimal

    def __str__(self) -> str:
        return f"{self.limit.name} of {dollars(self.limit.amount)} has {dollars(self.left)} left"

    def refusal(self, most: Decimal) -> str:
        return f"{self}, and the next call could cost {dollars(most)}. {self.limit.remedy}"


def spent(rows: QuerySet[Spend] | QuerySet[Run]) -> Decimal:
    return rows.aggregate(total=Sum("cost"))["total"] or Decimal(0)


def spent_this_month() -> Decimal:
    return spent(Spend.objects.filter(month=this_month()))


def unpriced(policy: Policy, model: str) -> str:
    """Say why the budget forbids this model, if it does."""
    if policy.monthly_budget is None or policy.has_a_price_for(model):
        return ""
    return (
        f"{display_name(model)} has no known price, and there is a budget. "
        "An administrator can give one."
    )


def check_limits_can_be_kept(plans: Iterable[Plan], policy: Policy, owner: str) -> None:
    _require_prices((plan for plan in plans if plan.options.max_cost), policy, owner)


def check_a_limit_can_be_set(run: Run) -> None:
    _require_prices([run.plan], Policy.current().with_prices(run.prices), run.owner)


def _require_prices(plans: Iterable[Plan], policy: Policy, owner: str) -> None:
    for model in dict.fromkeys(each for plan in plans for each in plan.models.values()):
        if not policy.has_a_price_for(model):
            raise OptionError("max_cost", _no_price(model, owner))


def _no_price(model: str, owner: str) -> str:
    entry = json.dumps({"prices": {display_name(model): {"input": 3, "output": 15}}})
    remedy = f"Put its USD for a million tokens in {CONFIG_FILE}, in this form: {entry}"
    if owner == Run.SERVER:
        remedy = "An administrator can give one under Rules."
    return f"{display_name(model)} has no known price, so no limit can be kept to. {remedy}"


def reserve(step: Step, request: Request | Relayed) -> Reservation | None:
    """Give None while the calls in flight hold what is left of a limit."""
    policy = Policy.current().with_prices(step.run.prices)
    if not (limits := list(_limits(policy, step.run))):
        return Reservation(policy, Decimal(0))
    if (most := _most_cost(policy, request)) is None:
        model = request.record.model if isinstance(request, Relayed) else request.model
        raise OverBudgetError(unpriced(policy, model) or _no_price(model, step.run.owner))
    if most:
        if policy.monthly_budget is not None:
            lock(Policy.objects.all())
        lock(step.run.job_row())
        # Every limit is asked, so that one which is used up raises while another only has to wait.
        has_room = [_has_room(limit, step, most) for limit in limits]
        if not all(has_room):
            return None
        Step.objects.filter(pk=step.pk).update(reserved=most)
    return Reservation(policy, most)


def book(step: Step, call: Call, reservation: Reservation) -> None:
    """Add a call to the run's cost and the month's spend, and free its reservation.

    A call whose usage went unreported is booked at what was reserved for it.
    """
    cost = reservation.amount if call.cost is None else call.cost
    is_exact = call.cost is not None
    _book(step, reservation, cost, is_exact=is_exact, unpriced_calls=int(not is_exact))


def book_unanswered(step: Step, request: Request | Relayed, reservation: Reservation) -> None:
    """A call that got no reply may have been billed, so it is booked at the most it could cost."""
    most = _most_cost(reservation.policy, request) or Decimal(0)
    _book(step, reservation, most, is_exact=False, unanswered_calls=1, unanswered_cost=most)


def _book(
    step: Step, reservation: Reservation, cost: Decimal, *, is_exact: bool, **counts: Decimal | int
) -> None:
    run = step.run
    if reservation.amount:
        Step.objects.filter(pk=step.pk, lease=step.lease).update(reserved=0)
    run.all_runs().update(**_adding(cost=cost, **counts))
    added = _adding(calls=1, cost=cost, unpriced_calls=int(not is_exact))
    account = {
        "month": this_month(),
        "project": run.project,
        "skill": run.plan.subject,
        "person": run.continued_by or run.started_by,
        "from_ci": run.from_ci,
    }
    while not _spend_of(**account).update(**added):
        Spend.objects.bulk_create([Spend(**account)], ignore_conflicts=True)


@lru_cache(maxsize=128)
def _spend_of(**account: object) -> QuerySet[Spend]:
    return Spend.objects.filter(**account)


def _adding(**amounts: Decimal | int) -> dict[str, Combinable]:
    return {name: F(name) + amount for name, amount in amounts.items() if amount}


def dearest_call(largest_calls: Mapping[tuple[str, int], int], policy: Policy) -> Decimal:
    """Estimate the largest reservation, from an estimate's largest calls."""
    costs = [
        _worst_case(policy, model, BYTES_ALLOWED_PER_TOKEN * tokens, max_tokens) or Decimal(0)
        for (model, max_tokens), tokens in largest_calls.items()
    ]
    return max(costs, default=Decimal(0))


def budgets(policy: Policy, *, from_ci: bool) -> Iterator[Limit]:
    if (budget := policy.monthly_budget) is not None:
        month = Spend.objects.filter(month=this_month())
        yield Limit(LimitCode.BUDGET, budget, month, Q())
        if policy.ci_percent and not from_ci:
            share = budget * (100 - policy.ci_percent) / 100
            outside = month.filter(from_ci=False)
            yield Limit(LimitCode.BUDGET_OUTSIDE_CI, share, outside, Q(run__from_ci=False))


def restated(run: Run, rooms: Mapping[LimitCode, Room]) -> str:
    """Say how the budgets stand now, if one paused the run. Any other cause is left as it is."""
    shortfall = run.shortfall and documents.load_if_readable(Shortfall, run.shortfall)
    if not shortfall or shortfall.limit is LimitCode.COST_LIMIT:
        return run.cause
    for code, other in rooms.items():
        applies = not (run.from_ci and code is LimitCode.BUDGET_OUTSIDE_CI)
        if applies and shortfall.needed > other.left:
            return other.refusal(shortfall.needed)
    room = rooms.get(shortfall.limit)
    now = f"{room} now" if room else "That budget has since been lifted"
    return f"It was paused when the budget ran out. {now}, so it can be resumed."


def _limits(policy: Policy, run: Run) -> Iterator[Limit]:
    yield from budgets(policy, from_ci=run.from_ci)
    if run.max_cost is not None:
        runs = run.with_its_batch()
        yield Limit(LimitCode.COST_LIMIT, run.max_cost, runs, Q(run__in=runs))


def _has_room(limit: Limit, step: Step, most: Decimal) -> bool:
    # Reservations are read before the spend. A call that is booked in between then counts twice,
    # where in the other order it would count in neither.
    in_flight = Step.objects.filter(limit.steps, state=Step.State.LEASED).exclude(pk=step.pk)
    reserved = in_flight.aggregate(total=Sum("reserved"))["total"] or 0
    room = limit.room()
    if most > room.left:
        raise OverBudgetError(room.refusal(most), Shortfall(limit=limit.code, needed=most))
    return bool(most + reserved <= room.left)


def _most_cost(policy: Policy, request: Request | Relayed) -> Decimal | None:
    if isinstance(request, Relayed):
        sent, request = request.most_input_tokens, request.record
    else:
        sent = _most_input_tokens(request)
    return _worst_case(policy, request.model, sent, request.max_tokens)


def _most_input_tokens(request: Request) -> int:
    images = [image for message in request.messages for image in message.images]
    sent = len(request.model_dump_json().encode())
    return sent + sum(MOST_TOKENS_OF_AN_IMAGE - len(image.base64) for image in images)


def _worst_case(policy: Policy, model: str, request_bytes: int, max_tokens: int) -> Decimal | None:
    """No token is shorter than a byte, and a request beyond the context is refused for free."""
    sent = request_bytes + OVERHEAD_TOKENS
    sent = min(sent, context_window(model) or sent)
    # Writing to the cache is usually the dearest input, but a given price may say otherwise.
    usages = (
        Usage(input_tokens=sent, cache_write_tokens=written, output_tokens=max_tokens)
        for written in (0, sent)
    )
    costs = (policy.cost(model, usage) for usage in usages)
    return max((each for each in costs if each is not None), default=None)
