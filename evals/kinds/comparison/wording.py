"""A comparison is put into words here, the same for every report and page."""

from collections.abc import Iterator

from evals.kinds.comparison.outlook import outlook
from evals.kinds.comparison.summary import ComparisonSummary
from evals.numbers import counted, point_range, points
from evals.providers.registry import display_name
from evals.reports.wording import no_verdict, position_warning
from judges.calibration import Frequency, follows_length
from judges.pairs import Side
from judges.rubric import ADHERENCE
from judges.verdicts import Verdict


def headline(summary: ComparisonSummary) -> str:
    found = summary.scores.assessment
    if summary.verdict is Verdict.INCOMPLETE or found.effect is None:
        return no_verdict(summary)
    if summary.plan.arms_are_alike:
        return (
            f"{summary.candidate_name} gives the model the same prompts as "
            f"{summary.baseline_name}, so nothing was run."
        )
    claim = summary.claims[summary.verdict].format(
        candidate=summary.candidate_name, baseline=summary.baseline_name
    )
    return (
        f"{claim}: effect {points(found.effect.mean)} (95% interval {point_range(found.effect)})."
    )


def figures(summary: ComparisonSummary) -> list[tuple[str, str]]:
    """Give the labelled lines under the headline."""
    scored = len(summary.scores.scored_tasks)
    counts = summary.scores.counts
    if not scored:
        return []
    meaning = "one round" if summary.rounds == 1 else "how steady the scores are"
    lines = [
        ("Effectiveness", f"{points(summary.scores.avg_diff)} / {summary.plan.scale.limit:g}"),
        ("Tasks improved", f"{counts['improved']} / {scored}"),
        ("Tasks hurt", f"{counts['hurt']} / {scored}"),
        ("Pairs scored", f"{summary.scores.assessment.scored} / {len(summary.pairs)}"),
        ("Confidence", f"{summary.scores.confidence} ({meaning})"),
    ]
    if grades := summary.grades.values():
        lines.insert(3, ("Tasks passed", f"{sum(grade.passed for grade in grades)} / {scored}"))
    similar = summary.scores.assessment.effect_on_similar_tasks
    if similar and summary.verdict is not Verdict.INCOMPLETE:
        basis = counted(scored, "task")
        lines.append(("On similar tasks", f"{point_range(similar)} (95% interval, from {basis})"))
    return lines


def setup(summary: ComparisonSummary) -> str:
    plan = summary.plan
    scored_by = plan.scorer.description.format(judge=plan.judge and display_name(plan.judge))
    return (
        f"{summary.candidate_name} against {summary.baseline_name}, "
        f"{counted(len(plan.tasks), 'task')} × {counted(summary.rounds, 'round')}, "
        f"answered by {plan.answered_by}, {scored_by}."
    )


def notes(summary: ComparisonSummary) -> list[str]:
    """Give what a reader needs to know before trusting the figures."""
    settling = [str(found)] if (found := outlook(summary)) else []
    advice = (
        " Either the answers are alike, or it is a poor judge; `skilleval judge check` tells which."
    )
    habits = [*position_warning(summary, advice), *_length_warning(summary)]
    return [*settling, *habits, *_caveats(summary), *summary.plan.notes]


def _length_warning(summary: ComparisonSummary) -> Iterator[str]:
    habit = Frequency.of(outcome.by_length for outcome in summary.scores.outcomes)
    if follows_length(habit):
        yield (
            f"The winner was the longer answer in {habit.hits} of {habit.cases} pairs. Read "
            "some, to see that the judge rewards more than length."
        )


def _caveats(summary: ComparisonSummary) -> Iterator[str]:
    if summary.run.attempt > 1:
        yield (
            f"This is attempt {summary.run.attempt} on these inputs. The error rates hold for one "
            "attempt, and not for the best of several."
        )
    if capped := sum(outcome.diff != outcome.score for outcome in summary.scores.outcomes):
        yield (
            f"In {counted(capped, 'pair')} both arms failed an assertion. That counts against the "
            "candidate in the task's diff and in effectiveness, but not in the effect."
        )
    if any(line.is_outside_the_effect for g in summary.grades.values() for line in g.dimensions):
        yield f"{ADHERENCE} counts in the totals and in PASS or FAIL, but not in the effect."
    baseline = summary.scores.cut_off(Side.BASELINE)
    candidate = summary.scores.cut_off(Side.CANDIDATE)
    if baseline or candidate:
        limits = " or ".join(
            sorted({limit for o in summary.scores.outcomes for limit in o.limits_met})
        )
        advice = " Raise --max-tokens." if "tokens" in limits else ""
        yield (
            f"Answers cut off at {limits} and scored as they were: "
            f"{candidate} of the candidate's, {baseline} of the baseline's.{advice}"
        )
