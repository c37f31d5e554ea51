"""What a plan is likely to cost, from the text that it will send."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from evals.numbers import counted, dollars
from evals.plans.plan import Plan, Side
from evals.providers import prices
from evals.providers.messages import Request, Usage
from judges import pairwise

BYTES_PER_TOKEN = 4
# Nobody knows the length of a reply beforehand.
ASSUMED_ANSWER_TOKENS = 800
ASSUMED_JUDGEMENT_TOKENS = 300

Pricing = Callable[[str, Usage], Decimal | None]


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None  # None when a price is unknown

    def __str__(self) -> str:
        cost = "unknown, as a model has no known price" if self.cost is None else dollars(self.cost)
        return (
            f"Estimated cost: {cost} ({counted(self.calls, 'call')}, about {self.input_tokens:,} "
            f"tokens in, and {self.output_tokens:,} out if the replies are of a usual length)."
        )


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def input_tokens(request: Request) -> int:
    return tokens_in(request.system) + sum(tokens_in(each.text) for each in request.messages)


def total_cost(costs: Iterable[Decimal | None]) -> Decimal | None:
    """One unknown makes the total unknown."""
    total = Decimal(0)
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def estimate(plan: Plan, rounds: int, price: Pricing = prices.cost) -> Estimate:
    calls = list(_calls_of_one_round(plan))
    cost = total_cost(price(model, usage) for model, usage in calls)
    return Estimate(
        calls=rounds * len(calls),
        input_tokens=rounds * sum(usage.input_tokens for _, usage in calls),
        output_tokens=rounds * sum(usage.output_tokens for _, usage in calls),
        cost=None if cost is None else rounds * cost,
    )


def _calls_of_one_round(plan: Plan) -> Iterator[tuple[str, Usage]]:
    answer_tokens = min(ASSUMED_ANSWER_TOKENS, plan.max_tokens)
    for index, task in enumerate(plan.tasks):
        for side in Side:
            sent = input_tokens(plan.answer_request(task, side))
            yield plan.model, Usage(input_tokens=sent, output_tokens=answer_tokens)
        for _ in plan.judged_sides(index, 1):
            request = plan.judge_request(pairwise.question(task, "", ""))
            sent = input_tokens(request) + 2 * answer_tokens
            yield request.model, Usage(input_tokens=sent, output_tokens=ASSUMED_JUDGEMENT_TOKENS)
