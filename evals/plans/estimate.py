"""What a plan is likely to cost, from the text that it will send."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from evals.numbers import counted, dollars
from evals.plans.plan import Kind, Plan, Side
from evals.providers import prices
from evals.providers.messages import Request, Usage
from judges.rubric import rubric_of

BYTES_PER_TOKEN = 4
# Nobody knows beforehand how long a reply will be, or how many turns an agent will take.
ASSUMED_ANSWER_TOKENS = {Kind.TRIGGERS: 300, Kind.DRAFT: 4000}
USUAL_ANSWER_TOKENS = 800
ASSUMED_JUDGEMENT_TOKENS = 300
ASSUMED_TOKENS_PER_DIMENSION = 80
ASSUMED_AGENT_TURNS = 8

Pricing = Callable[[str, Usage], Decimal | None]


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None  # None when a price is unknown
    # Under auto the figures are for the round limit, and this is for the first round.
    least_cost: Decimal | None

    def __str__(self) -> str:
        cost = "unknown, as a model has no known price" if self.cost is None else dollars(self.cost)
        up_to = ""
        if self.least_cost != self.cost:
            cost, up_to = f"{dollars(self.least_cost)} to {cost}", "up to "
        return (
            f"Estimated cost: {cost} ({up_to}{counted(self.calls, 'call')}, about "
            f"{self.input_tokens:,} tokens in, and {self.output_tokens:,} out if the replies are "
            "of a usual length and none is reused)."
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


def estimate(plans: Iterable[Plan], price: Pricing = prices.cost) -> Estimate:
    calls = [
        (plan.options, usage, price(model, usage))
        for plan in plans
        for model, usage in calls_of_one_round(plan)
    ]
    return Estimate(
        calls=sum(options.most_rounds for options, _, _ in calls),
        input_tokens=sum(options.most_rounds * use.input_tokens for options, use, _ in calls),
        output_tokens=sum(options.most_rounds * use.output_tokens for options, use, _ in calls),
        cost=total_cost(cost and options.most_rounds * cost for options, _, cost in calls),
        least_cost=total_cost(cost and options.first_rounds * cost for options, _, cost in calls),
    )


def calls_of_one_round(plan: Plan) -> Iterator[tuple[str, Usage]]:
    if plan.arms_are_alike:
        return
    reply = min(ASSUMED_ANSWER_TOKENS.get(plan.kind, USUAL_ANSWER_TOKENS), plan.max_tokens)
    for index, task in enumerate(plan.tasks):
        turns = ASSUMED_AGENT_TURNS if plan.agents_for(task) else 1
        if plan.given:
            answer = sum(tokens_in(plan.given[index][side].judged_text) for side in Side) // 2
        else:
            answer = reply * (turns + 1) // 2
            for side in plan.answered_sides:
                sent = input_tokens(plan.answer_request(task, side))
                for turn in range(turns):
                    yield plan.model, Usage(input_tokens=sent + turn * reply, output_tokens=reply)
        for _ in plan.judged_sides(index, 1):
            request = plan.judge_request(plan.question(task, "", ""))
            shown, written = 2 * answer, ASSUMED_JUDGEMENT_TOKENS
            if plan.is_graded:
                shown = answer
                written += ASSUMED_TOKENS_PER_DIMENSION * len(rubric_of(task).dimensions)
            sent = input_tokens(request) + shown
            yield request.model, Usage(input_tokens=sent, output_tokens=written)
