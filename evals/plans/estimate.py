"""An estimate says what work is likely to cost, and the most that it could."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from math import ceil
from statistics import fmean

from evals.numbers import counted, dollars
from evals.plans.blind_spots import named
from evals.plans.plan import ExpectedCall, Plan
from evals.plans.precedents import Forecast, Precedents, ReplyLengths, parts_of
from evals.providers.messages import Request, Usage
from evals.providers.registry import display_name
from judges.pairs import Side

BYTES_PER_TOKEN = 4
# The most that work could cost allows for answers that use this many times what is expected.
LONG_ANSWERS = Decimal("1.5")

Pricing = Callable[[str, Usage], Decimal | None]


@dataclass
class Estimate:
    """A cost is None when a price is unknown."""

    # These four suppose that every round is bought, and that nothing is reused.
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = Decimal(0)
    # This counts the rounds that such work usually takes, less what it will reuse.
    likely_cost: Decimal | None = Decimal(0)
    # This is the same for the rounds that are bought whatever they show.
    least_cost: Decimal | None = Decimal(0)
    # This is what it would be likely to cost if it bought every call.
    cost_without_savings: Decimal | None = Decimal(0)
    cost_limit: Decimal | None = None
    # Each run that has automatic rounds is likely to take so many.
    automatic_rounds: list[float] = field(default_factory=list)
    # This gives the most input tokens of a call, by its model and its output limit.
    largest_calls: dict[tuple[str, int], int] = field(default_factory=dict)
    unpriced_models: set[str] = field(default_factory=set)
    # The length of these models' replies is assumed.
    unmeasured_models: set[str] = field(default_factory=set)
    assumes_turns: bool = False

    @property
    def most_cost(self) -> Decimal | None:
        most = self.cost and self.cost * LONG_ANSWERS
        return most and min(most, self.cost_limit or most)

    def __str__(self) -> str:
        size = (
            f"{'up to ' * bool(self.automatic_rounds)}{counted(self.calls, 'call')}, about "
            f"{self.input_tokens:,} tokens in, and {self.output_tokens:,} out if none is reused"
        )
        if self.likely_cost is None:
            why = f"as there is no known price for {self.unpriced}"
            return f"Estimated cost: unknown, {why} ({size})."
        if not self.cost:
            return f"Estimated cost: {dollars(0)} ({size})."
        most = f"At most {dollars(self.most_cost)}, if answers run long"
        if self.most_cost == self.cost_limit:
            most = f"The limit stops it at {dollars(self.most_cost)}"
        likely = dollars(self.likely_cost)
        if self.likely_rounds is not None:
            likely += f" for about {counted(self.likely_rounds, 'round')}"
        if self.savings:
            likely += f", after {dollars(self.savings)} saved by reuse"
        return f"Estimated cost: {likely}. {most} ({size}). {self.basis}"

    @property
    def likely_rounds(self) -> int | None:
        return round(fmean(self.automatic_rounds)) if self.automatic_rounds else None

    @property
    def savings(self) -> Decimal | None:
        saved = (self.cost_without_savings or Decimal(0)) - (self.likely_cost or 0)
        return saved if saved >= Decimal("0.0001") else None

    @property
    def unpriced(self) -> str:
        return _named(self.unpriced_models)

    @property
    def basis(self) -> str:
        if models := self.unmeasured_models:
            return (
                f"This assumes replies of a usual length from {_named(models)}; a model that "
                "reasons at length costs more."
            )
        turns = ", and assumes the number of turns" if self.assumes_turns else ""
        return f"This goes by recent calls{turns}."


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def input_tokens(request: Request) -> int:
    tools = (each.model_dump_json() for each in request.tools)
    schema = json.dumps(request.reply_schema) if request.reply_schema else ""
    texts = (request.system, *(each.text for each in request.messages), *tools, schema)
    return sum(map(tokens_in, texts))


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


def estimate(plans: Iterable[Plan], price: Pricing, earlier: Precedents | None = None) -> Estimate:
    estimator = _Estimator(price, earlier or Precedents())
    for plan in plans:
        estimator.add(plan)
    return estimator.total


class _Estimator:
    def __init__(self, price: Pricing, earlier: Precedents) -> None:
        self.total = Estimate()
        self._earlier = earlier
        # Looking up a price is slow, and many calls of a large suite are of one size.
        self._price: Pricing = cache(price)
        self._reply_lengths: ReplyLengths = cache(earlier.reply_lengths)
        # The runs of one batch share equal baselines, so each round of those is bought once.
        self._baseline_rounds: dict[str, float] = defaultdict(float)

    def add(self, plan: Plan) -> None:
        possible_rounds = self._earlier.likely_rounds(plan)
        likely_rounds = fmean(possible_rounds)
        if plan.options.is_auto:
            self.total.automatic_rounds.append(likely_rounds)
        if plan.options.max_cost:
            self.total.cost_limit = Decimal(str(plan.options.max_cost))
        for assumed in parts_of(plan):
            whole = self._earlier.forecast(plan, assumed) or self._without_a_record(assumed)
            self._add_the_most(plan, whole)
            total, cost = self.total, self._cost_of(whole)
            total.cost_without_savings = _plus(total.cost_without_savings, cost, likely_rounds)
            if reached := self._earlier.forecast_by_reach(plan, assumed):
                cost = cost and min(cost, self._cost_of(reached) or Decimal(0))
            first = self._rounds_to_buy(plan, assumed[0], plan.options.first_rounds)
            likely = fmean(self._rounds_to_buy(plan, assumed[0], each) for each in possible_rounds)
            total.least_cost = _plus(total.least_cost, cost, first)
            total.likely_cost = _plus(total.likely_cost, cost, likely)
            if (part := assumed[0].part) and part.party == Side.BASELINE:
                shared = self._baseline_rounds
                shared[part.inputs] = max(shared[part.inputs], likely_rounds)

    def _add_the_most(self, plan: Plan, whole: Forecast) -> None:
        # Extra pairs are priced as a share of a round.
        rounds = plan.options.most_rounds + ceil(plan.most_extra_pairs / len(plan.tasks))
        total, times = self.total, rounds * whole.times
        total.cost = _plus(total.cost, self._cost_of(whole), rounds)
        for call in whole.calls:
            total.calls += round(times)
            total.input_tokens += round(times * call.usage.input_tokens)
            total.output_tokens += round(times * call.usage.output_tokens)
            sort = call.model, call.max_tokens
            sizes = total.largest_calls.get(sort, 0), call.usage.input_tokens, whole.largest_input
            total.largest_calls[sort] = max(sizes)
            if self._price(call.model, call.usage) is None:
                total.unpriced_models.add(call.model)

    def _rounds_to_buy(self, plan: Plan, call: ExpectedCall, rounds: float) -> float:
        """The last round may count only in part, as the number of rounds is a mean."""
        stored = self._earlier.stored_rounds(plan, call.part)
        shared = 0.0
        if call.part and not plan.options.fresh:
            shared = self._baseline_rounds.get(call.part.inputs, 0)
        return sum(
            max(0, min(number, rounds) - max(number - 1, shared))
            for number in range(1, ceil(rounds) + 1)
            if number not in stored
        )

    def _without_a_record(self, assumed: Sequence[ExpectedCall]) -> Forecast:
        part = assumed[0].part
        if part and part.party in tuple(Side) and len(assumed) > 1:
            self.total.assumes_turns = True
        return Forecast([self._of_a_usual_length(call) for call in assumed])

    def _of_a_usual_length(self, call: ExpectedCall) -> ExpectedCall:
        if (measured := self._reply_lengths(call.model, call.purpose)) is None:
            self.total.unmeasured_models.add(call.model)
            return call
        written = {"output_tokens": min(measured, call.max_tokens)}
        return call._replace(usage=call.usage.model_copy(update=written))

    def _cost_of(self, forecast: Forecast) -> Decimal | None:
        once = total_cost(self._price(call.model, call.usage) for call in forecast.calls)
        return _plus(Decimal(0), once, forecast.times)


def _plus(total: Decimal | None, cost: Decimal | None, times: float) -> Decimal | None:
    return total_cost([total, cost and cost * Decimal(str(times))])


def _named(models: Iterable[str]) -> str:
    return named(sorted(map(display_name, models)))
