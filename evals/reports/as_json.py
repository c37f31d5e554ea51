"""The report for scripts."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean, median, pstdev
from typing import Any

from evals.plans.choosing import short
from evals.plans.plan import Side
from evals.reports import sentences
from evals.reports.gate import gate
from evals.reports.schema import SCHEMA_VERSION, Report
from evals.reports.summary import Summary
from evals.reports.tasks import TaskResult
from evals.reports.usage import JUDGE
from judges.statistics import Effect
from judges.verdicts import Verdict

Fields = dict[str, Any]


def render(summary: Summary) -> str:
    return report(summary).model_dump_json(by_alias=True, exclude_unset=True, indent=2) + "\n"


def report(summary: Summary) -> Report:
    found = summary.assessment
    return Report.model_validate(
        {
            **_scores(summary),
            "schema_version": SCHEMA_VERSION,
            "id": summary.run.id,
            "verdict": summary.verdict,
            "headline": sentences.headline(summary),
            "effect": _effect(summary, found.effect),
            "effect_on_similar_tasks": _effect(summary, found.effect_on_similar_tasks),
            "rounds": summary.rounds,
            "rounds_to_settle": found.rounds_to_settle,
            "pairs": {"scored": found.scored, "unscored": found.unscored},
            "gate": {"passed": (result := gate(summary)).passed, "reasons": result.reasons},
            "usage": _usage(summary),
            "notes": sentences.notes(summary),
        }
    )


def _effect(summary: Summary, effect: Effect | None) -> Fields:
    figures = asdict(effect) if effect else dict.fromkeys(("mean", "low", "high"))
    return {**figures, "scale": summary.plan.scale.limit}


def _usage(summary: Summary) -> Fields:
    arms = {
        side.value: {
            **asdict(summary.usage[side]),
            "cut_off": summary.cut_off(side),
            "skill_files": summary.plan.arms[side].files_given,
        }
        for side in Side
    }
    return {**asdict(summary.total_use), **arms, "judge": asdict(summary.usage[JUDGE])}


def _scores(summary: Summary) -> Fields:
    diffs = [outcome.diff for outcome in summary.outcomes]
    fields: Fields = {
        "skill_name": summary.run.skill_name,
        "model": short(summary.plan.model),
        "judge_model": short(summary.plan.judge) if summary.plan.judge else "none",
        "total_tasks": len(summary.scored_tasks),
        "avg_diff": summary.avg_diff,
        "avg_stddev": pstdev(diffs) if diffs else None,
        "min_diff": min(diffs, default=None),
        "max_diff": max(diffs, default=None),
        "tasks_improved": summary.counts["improved"],
        "tasks_hurt": summary.counts["hurt"],
        "tasks_neutral": summary.counts["neutral"],
        "tasks_skipped": len(summary.tasks) - len(summary.scored_tasks),
        "overall_confidence": summary.confidence,
        "estimated_cost": summary.total_use.cost,
        "results": [_task(summary, result) for result in summary.tasks],
        "runs": 1,
    }
    if summary.verdict is Verdict.INCOMPLETE:
        fields["warning"] = sentences.headline(summary)
    return fields | _rounds(summary) | _head_to_head(summary)


def _task(summary: Summary, result: TaskResult) -> Fields:
    fields: Fields = {
        "task_id": result.task.id,
        "reasoning": result.reasoning,
        "unscored": [{"round": p.round, "reason": p.unscored_reason} for p in result.unscored],
    }
    if result.diff is None:
        return fields | {"status": "skipped", "skip_reason": result.reasoning}
    middle = summary.plan.scale.limit / 2
    baseline, candidate = middle - result.diff / 2, middle + result.diff / 2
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
    if result.task.assertions.count:
        missed = result.assertion_failures
        fields |= {"assertions_passed": not missed, "assertion_failures": missed}
    if summary.run.baseline:
        fields |= {"skill_a_score": baseline, "skill_b_score": candidate}
    return fields


def _spread(diffs: Sequence[float]) -> Fields:
    mean, middle, spread = (fmean(diffs), median(diffs), pstdev(diffs)) if diffs else [None] * 3
    return {"avg_diff": mean, "mean_diff": mean, "median_diff": middle, "stddev_diff": spread}


def _rounds(summary: Summary) -> Fields:
    if summary.rounds == 1:
        return {}
    tasks = [
        {
            **_spread(result.diffs),
            "task_id": result.task.id,
            "runs": len(result.diffs),
            "skipped_runs": len(result.unscored),
        }
        for result in summary.scored_tasks
    ]
    return {
        "runs": [
            {"run": number, "report": _scores(summary.of_round(number))}
            for number in range(1, summary.rounds + 1)
        ],
        "aggregate": {
            **_spread([outcome.diff for outcome in summary.outcomes]),
            "avg_diff": summary.avg_diff,
            "total_runs": summary.rounds,
            "total_samples": len(summary.outcomes),
            "tasks": tasks,
        },
    }


def _head_to_head(summary: Summary) -> Fields:
    if summary.run.baseline is None:
        return {}
    lead = summary.avg_diff
    winner = None
    if lead is not None and summary.verdict is not Verdict.INCOMPLETE:
        winner = "tie" if abs(lead) < summary.plan.scale.margin else "B" if lead > 0 else "A"
    return {
        "skill_a_name": summary.run.baseline.skill.name,
        "skill_b_name": summary.run.skill_name,
        "tasks_a_won": summary.counts["hurt"],
        "tasks_b_won": summary.counts["improved"],
        "overall_winner": winner,
    }
