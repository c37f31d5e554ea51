"""Puts a comparison into words, the same for every report and page."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from evals.kinds.comparison.reporting import happened
from evals.kinds.comparison.reporting.doubts import notes_on_doubts, withdrawn_claim
from evals.kinds.comparison.reporting.outlook import outlook
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.comparison.reporting.usage_change import costs_of_an_answer
from evals.numbers import counted, point_range, points
from evals.plans.blind_spots import named
from evals.plans.scores import Scores
from evals.providers.registry import display_name
from evals.reports.served_models import notes_on_served_models
from evals.reports.wording import gate_sentence, no_verdict, position_warning
from judges.calibration import Frequency, follows_length, sign
from judges.directions import Direction
from judges.pairs import Side
from judges.rubric import ADHERENCE
from judges.statistics import Effect
from judges.stopping import Gate
from judges.verdicts import Verdict


def headline(summary: ComparisonSummary) -> str:
    effect = summary.scores.assessment.effect
    candidate, baseline = summary.candidate_name, summary.baseline_name
    if summary.plan.arms_are_alike and summary.is_final:
        if summary.blind_spots:
            return (
                f"What {candidate} changes from {baseline} cannot be measured, so nothing was run."
            )
        return f"{candidate} gives the model the same prompts as {baseline}, so nothing was run."
    if summary.verdict is Verdict.INCOMPLETE or effect is None:
        return no_verdict(summary)
    claim = _claim(summary, effect).format(candidate=candidate, baseline=baseline)
    broken = summary.scores.broken_tasks
    opening = (
        f"{candidate} breaks {counted(len(broken), 'task')}: {named(broken)}. " if broken else ""
    )
    if left_out := summary.plan.tasks_left_out:
        chosen = len(summary.plan.tasks)
        opening = f"Partial run, of {chosen:,} of {chosen + left_out:,} tasks. {opening}"
    return f"{opening}{claim}{_share_of_the_cost(summary)}: {happened.lead(summary)}."


def _share_of_the_cost(summary: ComparisonSummary) -> str:
    costs = costs_of_an_answer(summary) if summary.run.baseline_model else None
    if not (costs and costs[Side.BASELINE]):
        return ""
    return f", at {100 * costs[Side.CANDIDATE] / costs[Side.BASELINE]:,.0f}% of the cost"


def gate_line(summary: ComparisonSummary) -> str:
    """The pass marks of a criteria.json can fail a run, but nobody asked for them as a gate."""
    gate = summary.gate
    if gate.is_set and gate.passed and not summary.plan.options.sets_a_gate:
        return "Every task reached the pass marks of its criteria.json."
    return gate_sentence(gate)


def _claim(summary: ComparisonSummary, effect: Effect) -> str:
    claims, scores = summary.claims, summary.scores
    scope = "on the chosen tasks" if summary.plan.tasks_left_out else "on this suite"
    scope = "on average" if scores.broken_tasks else scope
    proven = {
        Verdict.HELPS: claims.helps,
        Verdict.HURTS: claims.hurts,
        Verdict.NO_EFFECT: claims.no_effect,
    }
    if summary.run.baseline_model and summary.verdict not in (Verdict.HELPS, Verdict.HURTS):
        is_safe = Gate.PROVE_SAFE.lets_through(scores.assessment, scores.scale)
        if is_safe and not scores.blind_spots:
            return f"{{candidate}} matches {{baseline}} {scope}"
        return withdrawn_claim(summary) or "It is still open whether {candidate} matches {baseline}"
    if summary.verdict in proven:
        return f"{proven[summary.verdict]} {scope}"
    if claim := withdrawn_claim(summary):
        return claim
    is_one_sided = {sign(outcome.score) for outcome in scores.outcomes} in ({1}, {-1})
    if is_one_sided or abs(effect.mean) >= scores.scale.margin:
        return f"{claims.may_help if effect.mean > 0 else claims.may_hurt}, but that is not proven"
    if scores.blind_spots:
        return "This run cannot tell whether {candidate} differs from {baseline}"
    return claims.too_close


def figures(summary: ComparisonSummary) -> list[tuple[str, str]]:
    """Give the labelled lines under the headline."""
    scores = summary.scores
    if not scores.scored_tasks:
        return []
    extra = _extra_pairs(summary)
    found, limit = scores.assessment, scores.scale.limit
    lines = []
    if found.effect and summary.verdict is not Verdict.INCOMPLETE:
        scale = f"from -{limit:g} (always much worse) to +{limit:g} (always much better)"
        lines += [
            ("Effect", f"{points(found.effect.mean)}, on a scale {scale}"),
            ("How sure", _sureness(summary, found.effect)),
        ]
        if equal := found.effect_at_equal_length:
            lines.append(("At equal length", f"{points(equal.mean)} ({point_range(equal)})"))
    lines += [
        *happened.side_by_side(summary),
        ("Each task by itself", _directions(scores)),
        *_figures_that_can_fail_it(summary),
        ("Pairs of answers scored", f"{found.scored} of {len(summary.pairs)}{extra}"),
    ]
    if summary.activation:
        label = "Any part used" if summary.uses_of_parts else "Skill loaded"
        lines.append((label, f"in {summary.activation}"))
    return lines


def _extra_pairs(summary: ComparisonSummary) -> str:
    count = len(summary.extra_pairs)
    return f", and {count} extra for losing tasks, which count only in their rows" if count else ""


def _sureness(summary: ComparisonSummary, effect: Effect) -> str:
    margin = summary.scores.scale.margin
    meaning = {
        Verdict.HELPS: "so a gain is very likely",
        Verdict.HURTS: "so a loss is very likely",
        Verdict.NO_EFFECT: f"so it is smaller than {margin:g}, the least that matters",
    }.get(summary.verdict)
    if meaning is None:
        meaning = _meaning_without_a_verdict(summary, effect)
    return f"95% sure that the true effect is from {point_range(effect)}, {meaning}"


def _meaning_without_a_verdict(summary: ComparisonSummary, effect: Effect) -> str:
    scores = summary.scores
    if scores.blind_spots:
        return "leaving out what this run could not see"
    if withdrawn_claim(summary):
        return "but a note below says why that may mislead"
    if summary.run.baseline_model:
        ruled_out = "is" if effect.low > -scores.scale.margin else "is not"
        return (
            f"so a loss of {scores.scale.margin:g}, the least that matters, {ruled_out} ruled out"
        )
    if effect.low <= 0 <= effect.high:
        return "so the difference may be chance"
    return "which is not enough for a verdict"


def _directions(scores: Scores) -> str:
    counts = Counter(task.direction for task in scores.scored_tasks)
    if counts.keys() == {"undecided"}:
        return "none is proven better or worse"
    return ", ".join(f"{counts[each]} {each}" for each in get_args(Direction) if counts[each])


def _figures_that_can_fail_it(summary: ComparisonSummary) -> Iterator[tuple[str, str]]:
    scores, options = summary.scores, summary.plan.options
    scored = len(scores.scored_tasks)
    if grades := summary.grades.values():
        yield "Tasks passed", f"{sum(grade.passed for grade in grades)} / {scored}"
    if options.fail_below is not None:
        yield "Effectiveness", f"{points(scores.avg_diff)} / {scores.scale.limit:g}"
    if options.fail_if_hurt_pct is not None:
        yield "Scored lower, or missed a check", f"{scores.leanings['hurt']} / {scored}"


def _shared_misses(summary: ComparisonSummary) -> int:
    return sum(outcome.diff != outcome.score for outcome in summary.scores.outcomes)


def setup(summary: ComparisonSummary) -> str:
    plan = summary.plan
    arms = f"{summary.candidate_name} against {summary.baseline_name}"
    if plan.arms_are_alike:
        return f"{arms}, {counted(len(plan.tasks), 'task')}, no model asked."
    scored_by = plan.scorer.description.format(judge=plan.judge and display_name(plan.judge))
    answered_by = plan.answered_by + (" in some tasks" if summary.mixes_runners else "")
    simulated = f", with {summary.simulator} as the simulator" if summary.simulator else ""
    return (
        f"{arms}, {counted(len(plan.tasks), 'task')} × {counted(summary.rounds, 'round')}, "
        f"answered by {answered_by}{_at(plan.options.effort)}, "
        f"{scored_by}{_at(plan.judge and plan.options.judge_effort)}{simulated}."
    )


def _at(effort: str | None) -> str:
    return f" (reasoning effort: {effort})" if effort else ""


def notes(summary: ComparisonSummary) -> list[str]:
    """Give what a reader needs to know before trusting the figures."""
    settling = [str(found)] if (found := outlook(summary)) else []
    advice = (
        " Either the answers are alike, or it is a poor judge; `skilleval judge check` tells which."
    )
    habits = [*position_warning(summary, advice), *_length_warning(summary)]
    caveats = [*notes_on_served_models(summary), *_caveats(summary)]
    return [
        *notes_on_doubts(summary),
        *_reach(summary),
        *_of_two_models(summary),
        *(_parts(summary) if summary.uses_of_parts else _activation(summary)),
        *settling,
        *habits,
        *caveats,
        *summary.plan.notes,
    ]


def _reach(summary: ComparisonSummary) -> Iterator[str]:
    if (reached := summary.reached_tasks) is None:
        return
    tasks = counted(len(summary.scores.scored_tasks), "task")
    if not reached:
        yield f"The edit reached the model in none of the {tasks}, so both versions answered alike."
        return
    ties = counted(sum(each.is_exact_tie for each in summary.scores.outcomes), "pair")
    yield (
        f"The edit reached {len(reached):,} of {tasks}: {named(reached)}. In {ties} the model did "
        "not meet what was changed, so those are exact ties, with one answer for both versions."
    )


def _of_two_models(summary: ComparisonSummary) -> Iterator[str]:
    if summary.run.baseline_model and summary.scores.outcomes:
        yield (
            f"To match is to rule out a loss of {summary.scores.scale.margin:g}. The models differ "
            "too, so this does not show what the skill adds, and changes no advice on it."
        )


def _parts(summary: ComparisonSummary) -> Iterator[str]:
    uses = sorted(summary.uses_of_parts.items(), key=lambda each: -each[1])
    if not (answers := len(summary.scores.outcomes)):
        return
    if used := [f"{part} in {count:,}" for part, count in uses if count]:
        yield f"Parts used, of {counted(answers, 'answer')}: {', '.join(used)}."
    if unused := [str(part) for part, count in uses if not count]:
        yield f"Never used, so the result says nothing of them: {', '.join(unused)}."


def _activation(summary: ComparisonSummary) -> Iterator[str]:
    helps = summary.verdict is Verdict.HELPS
    if (
        summary.activation
        and not summary.run.baseline_model
        and (remark := summary.activation.remark(helps=helps))
    ):
        yield remark


def _length_warning(summary: ComparisonSummary) -> Iterator[str]:
    habit = Frequency.of(outcome.by_length for outcome in summary.scores.outcomes)
    if follows_length(habit) and not summary.scores.assessment.effect_at_equal_length:
        yield (
            f"The winner was the longer answer in {habit.hits} of {habit.cases} pairs in which one "
            "won and one was clearly longer. Read some, to see that the judge rewards more than "
            "length."
        )


def _caveats(summary: ComparisonSummary) -> Iterator[str]:
    if summary.run.attempt > 1:
        yield (
            f"This is attempt {summary.run.attempt} on these inputs. The error rates hold for one "
            "attempt, and not for the best of several."
        )
    if shared := _shared_misses(summary):
        yield (
            f"In {counted(shared, 'pair')} both answers failed a check, so the judge alone "
            "decided. Only --fail-below and --fail-if-hurt-pct hold that against "
            f"{summary.candidate_name}."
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
            f"{candidate} with {summary.candidate_name}, "
            f"{baseline} with {summary.baseline_name}.{advice}"
        )
