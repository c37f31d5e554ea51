"""The JSON report of a comparison. `evals.reports.schema` has its shape."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean, median, pstdev
from typing import Any

from evals.kinds.comparison.grades import Grade
from evals.kinds.comparison.reporting import wording
from evals.kinds.comparison.reporting.happened import pass_rates
from evals.kinds.comparison.reporting.outlook import outlook
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.comparison.reporting.usage_change import costs_of_an_answer, usage_change
from evals.plans.scores import TaskResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.usage import JUDGE, SIMULATOR
from evals.reports.wording import client_json, common_json
from judges.pairs import Side
from judges.statistics import Effect
from judges.verdicts import Verdict

Fields = dict[str, Any]


def json_report(summary: ComparisonSummary) -> schema.Report:
    found = summary.scores.assessment
    at_equal_length = found.effect_at_equal_length
    settling = outlook(summary)
    rates = pass_rates(summary)
    change, costs = usage_change(summary), costs_of_an_answer(summary)
    return schema.Report.model_validate(
        {
            **_scores(summary),
            **common_json(summary, wording.headline(summary), summary.gate, wording.notes(summary)),
            "verdict": summary.verdict,
            "attempt": summary.run.attempt,
            "stopped_because": summary.run.stopped_because or None,
            "effect": _effect(summary, found.effect),
            "effect_on_similar_tasks": _effect(summary, found.effect_on_similar_tasks),
            "effect_at_equal_length": at_equal_length and asdict(at_equal_length),
            "rounds": summary.rounds,
            "to_settle": settling and asdict(settling),
            "pairs": {"scored": found.scored, "unscored": found.unscored},
            "extra_pairs": len(summary.extra_pairs),
            "broken_tasks": summary.scores.broken_tasks,
            "usage": _usage(summary),
            "usage_change": change and asdict(change),
            "pass_rates": rates and {side.value: rate for side, rate in rates.items()},
            "tasks_left_out": summary.plan.tasks_left_out,
            "reached_tasks": summary.reached_tasks,
            "baseline_model": display_name(model)
            if (model := summary.run.baseline_model)
            else None,
            "cost_of_an_answer": costs and {side.value: cost for side, cost in costs.items()},
            "simulator_model": summary.simulator,
            "parts": [
                {"kind": part.kind, "name": part.name, "answers": count}
                for part, count in summary.uses_of_parts.items()
            ],
            "user_turns": summary.user_turns,
            "client": client_json(summary.plan),
            "activation": summary.activation and summary.activation._asdict(),
        }
    )


def _effect(summary: ComparisonSummary, effect: Effect | None) -> Fields:
    figures = asdict(effect) if effect else dict.fromkeys(("mean", "low", "high"))
    return {**figures, "scale": summary.plan.scale.limit}


def _usage(summary: ComparisonSummary) -> Fields:
    arms = {
        side.value: {
            **asdict(summary.usage[side]),
            "cut_off": summary.scores.cut_off(side),
            "skill_files": summary.plan.arms[side].files_given,
        }
        for side in Side
    }
    others = {party: asdict(summary.usage[party]) for party in (JUDGE, SIMULATOR)}
    return {**asdict(summary.total_use), **arms, **others}


def _scores(summary: ComparisonSummary) -> Fields:
    diffs = [outcome.diff for outcome in summary.scores.outcomes]
    fields: Fields = {
        "skill_name": summary.run.skill_name,
        "model": display_name(summary.plan.model),
        "judge_model": display_name(summary.plan.judge) if summary.plan.judge else "none",
        "total_tasks": len(summary.scores.scored_tasks),
        "avg_diff": summary.scores.avg_diff,
        "avg_stddev": pstdev(diffs) if diffs else None,
        "min_diff": min(diffs, default=None),
        "max_diff": max(diffs, default=None),
        "tasks_improved": summary.scores.leanings["improved"],
        "tasks_hurt": summary.scores.leanings["hurt"],
        "tasks_neutral": summary.scores.leanings["neutral"],
        "tasks_skipped": len(summary.scores.tasks) - len(summary.scores.scored_tasks),
        "overall_confidence": summary.scores.confidence,
        "estimated_cost": summary.total_use.cost,
        "results": [_task(summary, result) for result in summary.scores.tasks],
        "runs": summary.rounds,
    }
    if summary.verdict is Verdict.INCOMPLETE:
        fields["warning"] = wording.headline(summary)
    return fields | _rounds(summary) | _head_to_head(summary)


def _task(summary: ComparisonSummary, result: TaskResult) -> Fields:
    fields: Fields = {
        "task_id": result.task.id,
        "direction": result.direction,
        "reasoning": result.reasoning,
        "unscored": [{"round": p.round, "reason": p.unscored_reason} for p in result.unscored],
    }
    if runner := summary.runner_names.get(result.task.id):
        fields["runner"] = runner
    if result.diff is None:
        return fields | {"status": "skipped", "skip_reason": result.reasoning}
    middle = summary.plan.scale.limit / 2
    baseline, candidate = middle - result.diff / 2, middle + result.diff / 2
    if grade := summary.grades.get(result.index):
        baseline, candidate = grade.total.baseline, grade.total.candidate
        fields |= _grade(grade)
    fields |= {
        "status": "scored",
        "diff": result.diff,
        "with_skill_score": candidate,
        "without_skill_score": baseline,
        "confidence": result.confidence,
        "scores": result.diffs,
        "mean": result.diff,
        "stddev": pstdev(result.diffs),
        "min": min(result.diffs),
        "max": max(result.diffs),
        "runs": len(result.diffs),
    }
    if result.task.check_count:
        missed = list(result.assertion_failures)
        fields |= {"assertions_passed": not missed, "assertion_failures": missed}
    if summary.run.baseline:
        fields |= {"skill_a_score": baseline, "skill_b_score": candidate}
    return fields


def _grade(grade: Grade) -> Fields:
    dimensions = [
        {**asdict(line), "max": line.max_score, "context": line.candidate, "delta": line.delta}
        for line in grade.dimensions
    ]
    return {
        "baseline_total": grade.total.baseline,
        "context_total": grade.total.candidate,
        "passed": grade.passed,
        "dimensions": dimensions,
        "trend": grade.trend,
        "weakest_dimension": grade.weakest and grade.weakest.name,
        "mature": grade.is_mature,
    }


def _spread(diffs: Sequence[float]) -> Fields:
    if not diffs:
        return dict.fromkeys(("avg_diff", "mean_diff", "median_diff", "stddev_diff"))
    mean = fmean(diffs)
    return {
        "avg_diff": mean,
        "mean_diff": mean,
        "median_diff": median(diffs),
        "stddev_diff": pstdev(diffs),
    }


def _rounds(summary: ComparisonSummary) -> Fields:
    if summary.rounds <= 1:
        return {}
    tasks = [
        {
            **_spread(result.diffs),
            "task_id": result.task.id,
            "runs": len(result.diffs),
            "skipped_runs": len(result.unscored),
        }
        for result in summary.scores.scored_tasks
    ]
    return {
        "runs": [
            {"run": number, "report": _scores(summary.of_round(number))}
            for number in range(1, summary.rounds + 1)
        ],
        "aggregate": {
            **_spread([outcome.diff for outcome in summary.scores.outcomes]),
            "avg_diff": summary.scores.avg_diff,
            "total_runs": summary.rounds,
            "total_samples": len(summary.scores.outcomes),
            "tasks": tasks,
        },
    }


def _head_to_head(summary: ComparisonSummary) -> Fields:
    if summary.run.baseline is None:
        return {}
    is_the_same = summary.plan.arms_are_alike and not summary.blind_spots
    lead = 0 if is_the_same else summary.scores.avg_diff
    winner = None
    if lead is not None and summary.verdict is not Verdict.INCOMPLETE:
        leader = "B" if lead > 0 else "A"
        winner = "tie" if abs(lead) < summary.plan.scale.margin else leader
    return {
        "skill_a_name": summary.run.baseline.skill.name,
        "skill_b_name": summary.run.skill_name,
        "tasks_a_won": summary.scores.leanings["hurt"],
        "tasks_b_won": summary.scores.leanings["improved"],
        "overall_winner": winner,
    }
