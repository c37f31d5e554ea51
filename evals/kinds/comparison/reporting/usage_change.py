"""What the candidate adds to the tokens and the cost of one answer."""

from dataclasses import dataclass

from evals.reports.summary import ScoredSummary
from judges.pairs import Side

USES = 1000


@dataclass(frozen=True)
class UsageChange:
    input_tokens: int
    output_tokens: int
    cost: float | None


def costs_of_an_answer(summary: ScoredSummary) -> dict[Side, float] | None:
    """Give None unless both arms did the same tasks, and both have a price."""
    costs = {side: summary.use_in_rounds(side).cost_with_reuse for side in Side}
    if summary.unscored or not (summary.is_final and summary.pairs) or None in costs.values():
        return None
    return {side: float(cost or 0) / len(summary.pairs) for side, cost in costs.items()}


def usage_change(summary: ScoredSummary) -> UsageChange | None:
    """Give None unless both arms did the same tasks, and the provider counted their tokens."""
    baseline, candidate = (summary.use_in_rounds(side) for side in Side)
    is_whole = summary.is_final and not summary.unscored
    if not (is_whole and baseline.input_tokens and candidate.input_tokens):
        return None
    answers = len(summary.pairs)
    costs = costs_of_an_answer(summary)
    return UsageChange(
        input_tokens=round((candidate.input_tokens - baseline.input_tokens) / answers),
        output_tokens=round((candidate.output_tokens - baseline.output_tokens) / answers),
        cost=costs[Side.CANDIDATE] - costs[Side.BASELINE] if costs else None,
    )
