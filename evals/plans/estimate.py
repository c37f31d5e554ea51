"""An estimate says what a plan is likely to cost, going by the text that it will send."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from math import ceil

from evals.numbers import counted, dollars
from evals.plans.blind_spots import named
from evals.plans.plan import ExpectedCall, Plan
from evals.providers.messages import Request, Usage
from evals.providers.registry import display_name

BYTES_PER_TOKEN = 4

Pricing = Callable[[str, Usage], Decimal | None]
# Given a model and a purpose, this gives the tokens of a usual reply, if they have been measured.
ReplyLengths = Callable[[str, str], int | None]


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None  # None when a price is unknown
    # With automatic rounds, the figures above are for the most that may be bought, and this is
    # for one round.
    least_cost: Decimal | None
    unpriced_models: tuple[str, ...] = ()
    # The length of these models' replies is assumed.
    unmeasured_models: tuple[str, ...] = ()

    def __str__(self) -> str:
        cost = dollars(self.cost)
        if self.cost is None:
            cost = f"unknown, as there is no known price for {named(self.unpriced_models)}"
        up_to = ""
        if self.least_cost != self.cost:
            cost = f"{dollars(self.least_cost)} to {cost}"
            up_to = "up to "
        return (
            f"Estimated cost: {cost} ({up_to}{counted(self.calls, 'call')}, about "
            f"{self.input_tokens:,} tokens in, and {self.output_tokens:,} out if none is "
            f"reused).{self._basis}"
        )

    @property
    def _basis(self) -> str:
        if models := self.unmeasured_models:
            return (
                f" This assumes replies of a usual length from {named(models)}; a model that "
                "reasons at length costs more."
            )
        return " The replies' length is taken from recent calls." if self.calls else ""


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def input_tokens(request: Request) -> int:
    return tokens_in(request.system) + sum(tokens_in(each.text) for each in request.messages)


def total_cost(costs: Iterable[Decimal | None]) -> Decimal | None:
    """Add up costs, or give None if any of them is unknown."""
    total = Decimal(0)
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def expected_call(request: Request, reply_tokens: int, purpose: str) -> ExpectedCall:
    """Nobody knows beforehand how long a reply will be, so the caller assumes a length."""
    output_tokens = min(reply_tokens, request.max_tokens)
    usage = Usage(input_tokens=input_tokens(request), output_tokens=output_tokens)
    return ExpectedCall(request.model, usage, request.max_tokens, purpose)


def estimate(
    plans: Iterable[Plan], price: Pricing, reply_lengths: ReplyLengths = lambda *_: None
) -> Estimate:
    # Looking up a price is slow, and many calls of a large suite are of one size.
    price, reply_lengths = cache(price), cache(reply_lengths)
    unpriced, unmeasured = set(), set()
    calls = sent = received = 0
    most: list[Decimal | None] = []
    least: list[Decimal | None] = []
    for plan in plans:
        # Extra pairs are priced as a share of a round.
        rounds = plan.options.most_rounds + ceil(plan.most_extra_pairs / len(plan.tasks))
        for call in plan.expected_calls():
            usage = call.usage
            if (measured := reply_lengths(call.model, call.purpose)) is None:
                unmeasured.add(call.model)
            else:
                usage = usage.model_copy(update={"output_tokens": min(measured, call.max_tokens)})
            calls += rounds
            sent += rounds * usage.input_tokens
            received += rounds * usage.output_tokens
            if (cost := price(call.model, usage)) is None:
                unpriced.add(call.model)
            most.append(cost and rounds * cost)
            least.append(cost and plan.options.first_rounds * cost)
    return Estimate(
        calls=calls,
        input_tokens=sent,
        output_tokens=received,
        cost=total_cost(most),
        least_cost=total_cost(least),
        unpriced_models=tuple(sorted(map(display_name, unpriced))),
        unmeasured_models=tuple(sorted(map(display_name, unmeasured))),
    )
