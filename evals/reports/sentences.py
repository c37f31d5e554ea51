"""A summary in words."""

from collections.abc import Iterator

from evals.numbers import counted, dollars, point_range, points
from evals.plans.choosing import short
from evals.plans.plan import Side
from evals.reports.gate import gate
from evals.reports.summary import Summary
from evals.reports.usage import JUDGE
from judges.verdicts import FURTHEST_ROUND_FORESEEN, Verdict

_AGAINST_NO_SKILL = {
    Verdict.HELPS: "{candidate} helps on this suite",
    Verdict.HURTS: "{candidate} hurts on this suite",
    Verdict.NO_EFFECT: "{candidate} makes no real difference on this suite",
    Verdict.UNPROVEN: "Too close to call whether {candidate} helps",
}
_AGAINST_A_SKILL = {
    Verdict.HELPS: "{candidate} beats {baseline} on this suite",
    Verdict.HURTS: "{candidate} is worse than {baseline} on this suite",
    Verdict.NO_EFFECT: "{candidate} is no different from {baseline} on this suite",
    Verdict.UNPROVEN: "Too close to call whether {candidate} beats {baseline}",
}


def headline(summary: Summary) -> str:
    found, pairs = summary.assessment, counted(len(summary.pairs), "pair")
    if not summary.is_final:
        return (
            f"No verdict: the run is {summary.run.status}, with {found.scored} of {pairs} scored."
        )
    if summary.verdict is Verdict.INCOMPLETE or found.effect is None:
        return f"No verdict: the run is incomplete, with {found.unscored} of {pairs} unscored."
    claims = _AGAINST_A_SKILL if summary.run.baseline else _AGAINST_NO_SKILL
    claim = claims[summary.verdict].format(
        candidate=summary.candidate_name, baseline=summary.baseline_name
    )
    return (
        f"{claim}: effect {points(found.effect.mean)} (95% interval {point_range(found.effect)})."
    )


def figures(summary: Summary) -> list[tuple[str, str]]:
    """The labelled lines under the headline."""
    scored, counts = len(summary.scored_tasks), summary.counts
    if not scored:
        return []
    confidence = summary.confidence
    lines = [
        ("Effectiveness", f"{points(summary.avg_diff)} / {summary.plan.scale.limit:g}"),
        ("Tasks improved", f"{counts['improved']} / {scored}"),
        ("Tasks hurt", f"{counts['hurt']} / {scored}"),
        ("Pairs scored", f"{summary.assessment.scored} / {len(summary.pairs)}"),
        ("Confidence", f"{confidence} (one round)" if summary.rounds == 1 else confidence),
    ]
    similar = summary.assessment.effect_on_similar_tasks
    if similar and summary.verdict is not Verdict.INCOMPLETE:
        basis = counted(scored, "task")
        lines.append(("On similar tasks", f"{point_range(similar)} (95% interval, from {basis})"))
    return lines


def setup(summary: Summary) -> str:
    plan = summary.plan
    judge = f"judged by {short(plan.judge)}" if plan.judge else "scored by assertions alone"
    return (
        f"{summary.candidate_name} against {summary.baseline_name}, "
        f"{counted(len(plan.tasks), 'task')} × {counted(summary.rounds, 'round')}, "
        f"answered by {short(plan.model)}, {judge}."
    )


def cost(summary: Summary) -> str:
    use = summary.total_use
    judge = f", the judge's {dollars(summary.usage[JUDGE].cost)}" if summary.plan.judge else ""
    return (
        f"Cost: {dollars(use.cost)}{judge} ({counted(use.calls, 'call')}, "
        f"{use.input_tokens:,} tokens in, {use.output_tokens:,} out)."
    )


def gate_result(summary: Summary) -> str:
    """Empty where no gate was set."""
    result = gate(summary)
    if not result.is_set:
        return ""
    return "Gate passed." if result.passed else f"Gate failed: {'; '.join(result.reasons)}."


def notes(summary: Summary) -> list[str]:
    """What a reader needs to know before trusting the figures."""
    return [*_settling(summary), *_caveats(summary), *summary.plan.notes]


def _settling(summary: Summary) -> Iterator[str]:
    if summary.verdict is not Verdict.UNPROVEN:
        return
    if more := summary.assessment.rounds_to_settle:
        yield f"If the scores hold, about {counted(more, 'more round')} would settle it."
    else:
        yield f"Even {FURTHEST_ROUND_FORESEEN} rounds are unlikely to settle it; add tasks."


def _caveats(summary: Summary) -> Iterator[str]:
    if capped := sum(outcome.diff != outcome.score for outcome in summary.outcomes):
        yield (
            f"In {counted(capped, 'pair')} both arms failed an assertion. That counts against the "
            "candidate in the task's diff and in effectiveness, but not in the effect."
        )
    baseline, candidate = summary.cut_off(Side.BASELINE), summary.cut_off(Side.CANDIDATE)
    if baseline or candidate:
        yield (
            f"Answers cut off at {summary.plan.max_tokens:,} tokens and scored as they were: "
            f"{candidate} of the candidate's, {baseline} of the baseline's. Raise --max-tokens."
        )
