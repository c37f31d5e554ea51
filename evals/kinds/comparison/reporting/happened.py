"""Says what happened in a comparison, in terms that need no explaining."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.comparison.reporting.usage_change import USES, costs_of_an_answer
from evals.numbers import counted, dollars, percent
from judges.assertions import counted as that_count
from judges.assertions import share_passed
from judges.calibration import sign
from judges.pairs import Side
from judges.rubric import rubric_of


def pass_rates(summary: ComparisonSummary) -> dict[Side, float] | None:
    """Give each arm's mean share of what was to be passed, if that alone decides the scores."""
    scores = summary.scores
    outcomes, tasks = scores.outcomes, [each.task for each in scores.scored_tasks]
    if not outcomes:
        return None
    has_checks = [bool(that_count(each.checks[Side.CANDIDATE])) for each in outcomes]
    if summary.plan.judge is None and all(has_checks):
        return {side: fmean(share_passed(o.checks[side]) for o in outcomes) for side in Side}
    dimensions = [each for task in tasks for each in rubric_of(task).dimensions]
    is_graded = all(each.points for each in outcomes)
    if is_graded and not any(has_checks) and all(each.pass_or_fail for each in dimensions):
        return {side: fmean(sum(o.points[side].values()) / 100 for o in outcomes) for side in Side}
    return None


def lead(summary: ComparisonSummary) -> str:
    """This follows the verdict in a headline."""
    if rates := pass_rates(summary):
        what = "expectations" if summary.plan.judge else "checks"
        with_it, without = _arms(summary)
        new, old = percent(rates[Side.CANDIDATE]), percent(rates[Side.BASELINE])
        return f"answers passed {new} of their {what} {with_it}, and {old} {without}"
    won, tied, lost = results(summary)
    pairs = counted(won + tied + lost, "comparison")
    return f"its answer was better in {won:,} of {pairs}, worse in {lost:,} and as good in {tied:,}"


def results(summary: ComparisonSummary) -> tuple[int, int, int]:
    """Count the pairs that the candidate won, tied and lost."""
    signs = Counter(sign(outcome.score) for outcome in summary.scores.outcomes)
    return signs[1], signs[0], signs[-1]


def side_by_side(summary: ComparisonSummary) -> Iterator[tuple[str, str]]:
    """Give what an answer takes in each arm, if both did the same tasks."""
    if summary.unscored or not (summary.is_final and summary.asks_for_answers):
        return
    with_it, without = _arms(summary)

    def line(label: str, figures: dict[Side, str]) -> tuple[str, str]:
        return label, f"{figures[Side.CANDIDATE]} {with_it}, {figures[Side.BASELINE]} {without}"

    uses, answers = {side: summary.use_in_rounds(side) for side in Side}, len(summary.pairs)
    if (costs := costs_of_an_answer(summary)) and any(costs.values()):
        yield line(f"Cost of {USES:,} answers", {s: dollars(USES * c) for s, c in costs.items()})
    elif summary.run.baseline_model:
        yield f"Cost of {USES:,} answers", "not known, as a model has no known price"
    if summary.run.baseline:
        tokens = {
            side: f"{use.input_tokens / answers:,.0f} in and {use.output_tokens / answers:,.0f} out"
            for side, use in uses.items()
        }
        yield line("Tokens per answer", tokens)
    yield line(
        "Model's time per answer", {s: f"{u.seconds / answers:,.1f} s" for s, u in uses.items()}
    )
    if any(each.calls > answers for each in uses.values()):
        yield line(
            "Model calls per answer", {s: f"{u.calls / answers:,.1f}" for s, u in uses.items()}
        )
    if turns := summary.user_turns:
        yield line("User replies per answer", {side: f"{turns[side]:.1f}" for side in Side})


def _arms(summary: ComparisonSummary) -> tuple[str, str]:
    if summary.run.baseline_model:
        new, old = (summary.plan.label_of(side) for side in (Side.CANDIDATE, Side.BASELINE))
        return f"on {new}", f"on {old}"
    if summary.is_against_a_rival:
        return f"with {summary.candidate_name}", f"with {summary.baseline_name}"
    return "with it", "without"
