"""What the candidate adds to the tokens and the cost of one answer."""

from dataclasses import dataclass

from evals.numbers import dollars
from evals.reports.summary import ScoredSummary
from judges.pairs import Side

USES = 1000


@dataclass(frozen=True)
class UsageChange:
    input_tokens: int
    output_tokens: int
    cost: float | None

    def __str__(self) -> str:
        tokens = f"{self.input_tokens:+,} tokens in and {self.output_tokens:+,} out per answer"
        if self.cost is None:
            return tokens
        sign = "+" if self.cost > 0 else ""
        return f"{tokens}, {sign}{dollars(USES * self.cost)} per {USES:,} answers"


def usage_change(summary: ScoredSummary) -> UsageChange | None:
    """Give None unless both arms did the same tasks, and the provider counted their tokens."""
    baseline, candidate = (summary.use_in_rounds(side) for side in Side)
    is_whole = summary.is_final and not summary.unscored
    if not (is_whole and baseline.input_tokens and candidate.input_tokens):
        return None
    answers = len(summary.pairs)
    cost = None
    if baseline.cost_with_reuse is not None and candidate.cost_with_reuse is not None:
        cost = float(candidate.cost_with_reuse - baseline.cost_with_reuse) / answers
    return UsageChange(
        input_tokens=round((candidate.input_tokens - baseline.input_tokens) / answers),
        output_tokens=round((candidate.output_tokens - baseline.output_tokens) / answers),
        cost=cost,
    )
