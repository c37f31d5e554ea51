"""A summary in words."""

from collections.abc import Iterator

from evals.numbers import counted, dollars, point_range, points
from evals.plans.plan import Kind, Side
from evals.providers.registry import display_name
from evals.reports.gate import GateResult
from evals.reports.outlook import outlook
from evals.reports.summary import Summary
from evals.reports.usage import JUDGE
from judges.calibration import Frequency, follows_length, follows_position
from judges.rubric import ADHERENCE
from judges.verdicts import Verdict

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
_OF_A_REMATCH = _AGAINST_A_SKILL | {
    Verdict.UNPROVEN: "Too close to call whether the new sample differs from the old one"
}
_ENDINGS = {"failed": "failed", "cancelled": "was cancelled"}


def no_verdict(summary: Summary) -> str:
    if ending := _ENDINGS.get(summary.run.status):
        return f"No verdict: the run {ending}."
    if not summary.is_final:
        return f"No verdict yet: the run is {summary.run.status}."
    pairs = counted(len(summary.pairs), "pair" if summary.plan.is_scored else "repeat")
    return f"No verdict: the run is incomplete, with {len(summary.unscored)} of {pairs} unscored."


def headline(summary: Summary) -> str:
    found = summary.assessment
    if summary.verdict is Verdict.INCOMPLETE or found.effect is None:
        return no_verdict(summary)
    if summary.plan.arms_are_alike:
        return (
            f"{summary.candidate_name} gives the model the same prompts as "
            f"{summary.baseline_name}, so nothing was run."
        )
    claims = _AGAINST_A_SKILL if summary.run.baseline else _AGAINST_NO_SKILL
    claims = _OF_A_REMATCH if summary.plan.kind is Kind.REMATCH else claims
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
    meaning = "one round" if summary.rounds == 1 else "how steady the scores are"
    lines = [
        ("Effectiveness", f"{points(summary.avg_diff)} / {summary.plan.scale.limit:g}"),
        ("Tasks improved", f"{counts['improved']} / {scored}"),
        ("Tasks hurt", f"{counts['hurt']} / {scored}"),
        ("Pairs scored", f"{summary.assessment.scored} / {len(summary.pairs)}"),
        ("Confidence", f"{summary.confidence} ({meaning})"),
    ]
    if grades := summary.grades.values():
        lines.insert(3, ("Tasks passed", f"{sum(grade.passed for grade in grades)} / {scored}"))
    similar = summary.assessment.effect_on_similar_tasks
    if similar and summary.verdict is not Verdict.INCOMPLETE:
        basis = counted(scored, "task")
        lines.append(("On similar tasks", f"{point_range(similar)} (95% interval, from {basis})"))
    return lines


def setup(summary: Summary) -> str:
    plan = summary.plan
    verb = "graded" if plan.is_graded else "judged"
    judge = f"{verb} by {display_name(plan.judge)}" if plan.judge else "scored by assertions alone"
    return (
        f"{summary.candidate_name} against {summary.baseline_name}, "
        f"{counted(len(plan.tasks), 'task')} × {counted(summary.rounds, 'round')}, "
        f"answered by {display_name(plan.model)}{' as an agent' if plan.agents else ''}, {judge}."
    )


def cost(summary: Summary) -> str:
    use = summary.total_use
    has_two_parties = summary.plan.judge and not summary.plan.given
    judge = f", the judge's {dollars(summary.usage[JUDGE].cost)}" if has_two_parties else ""
    reused = f", {use.reused_calls:,} of them reused at no cost" if use.reused_calls else ""
    return (
        f"Cost: {dollars(use.cost)}{judge} ({counted(use.calls, 'call')}{reused}, "
        f"{use.input_tokens:,} tokens in, {use.output_tokens:,} out)."
    )


def gate_result(result: GateResult) -> str:
    """Empty where no gate was set."""
    if not result.is_set:
        return ""
    return "Gate passed." if result.passed else f"Gate failed: {'; '.join(result.reasons)}."


def notes(summary: Summary) -> list[str]:
    """What a reader needs to know before trusting the figures."""
    settling = [str(found)] if (found := outlook(summary)) else []
    advice = (
        " Either the answers are alike, or it is a poor judge; `skilleval judge check` tells which."
    )
    habits = [*position_warning(summary, advice), *_length_warning(summary)]
    return [*settling, *habits, *_caveats(summary), *summary.plan.notes]


def position_warning(summary: Summary, advice: str = "") -> Iterator[str]:
    habit = Frequency.of(outcome.by_position for outcome in summary.outcomes)
    if follows_position(habit):
        yield (
            f"The judge mostly follows position: in {habit.shown} of {habit.chances} pairs it "
            f"chose the same side in both orders.{advice}"
        )


def _length_warning(summary: Summary) -> Iterator[str]:
    habit = Frequency.of(outcome.by_length for outcome in summary.outcomes)
    if follows_length(habit):
        yield (
            f"The winner was the longer answer in {habit.shown} of {habit.chances} pairs. Read "
            "some, to see that the judge rewards more than length."
        )


def _caveats(summary: Summary) -> Iterator[str]:
    if summary.run.attempt > 1:
        yield (
            f"This is attempt {summary.run.attempt} on these inputs. The error rates hold for one "
            "attempt, and not for the best of several."
        )
    if capped := sum(outcome.diff != outcome.score for outcome in summary.outcomes):
        yield (
            f"In {counted(capped, 'pair')} both arms failed an assertion. That counts against the "
            "candidate in the task's diff and in effectiveness, but not in the effect."
        )
    if any(line.is_outside_the_effect for g in summary.grades.values() for line in g.dimensions):
        yield f"{ADHERENCE} counts in the totals and in PASS or FAIL, but not in the effect."
    baseline, candidate = summary.cut_off(Side.BASELINE), summary.cut_off(Side.CANDIDATE)
    if baseline or candidate:
        limits = " or ".join(sorted({limit for o in summary.outcomes for limit in o.limits_met}))
        advice = " Raise --max-tokens." if "tokens" in limits else ""
        yield (
            f"Answers cut off at {limits} and scored as they were: "
            f"{candidate} of the candidate's, {baseline} of the baseline's.{advice}"
        )
