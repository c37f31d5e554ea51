"""These sentences are the same for every kind of run."""

from collections.abc import Iterator, Sequence
from typing import Any

from evals.models import Run
from evals.numbers import counted, dollars
from evals.plans.plan import Plan
from evals.plans.results import GateResult
from evals.reports.schema import SCHEMA_VERSION
from evals.reports.summary import ScoredSummary, Summary
from evals.reports.usage import JUDGE
from judges.calibration import Frequency, follows_position

_ENDINGS = {"failed": "failed", "cancelled": "was cancelled"}


def no_verdict(summary: Summary) -> str:
    if ending := _ENDINGS.get(summary.run.status):
        return f"No verdict: the run {ending}."
    if not summary.is_final:
        return f"No verdict yet: the run is {summary.run.status}."
    pairs = counted(len(summary.pairs), summary.pair_noun)
    return f"No verdict: the run is incomplete, with {len(summary.unscored)} of {pairs} unscored."


def cost_sentence(summary: Summary) -> str:
    use = summary.total_use
    has_two_parties = summary.plan.judge and summary.asks_for_answers
    judge = f", of it the judge's {dollars(summary.usage[JUDGE].cost)}" if has_two_parties else ""
    reused = f", {use.reused_calls:,} of them reused at no cost" if use.reused_calls else ""
    return (
        f"Cost: {dollars(use.cost)}{judge} ({counted(use.calls, 'call')}{reused}, "
        f"{use.input_tokens:,} tokens in, {use.output_tokens:,} out)."
        f"{unanswered_sentence([summary.run])}"
    )


def unanswered_sentence(runs: Sequence[Run]) -> str:
    """Give a sentence, with a space before it, if any call may have been billed unseen."""
    if not (calls := sum(run.unanswered_calls for run in runs)):
        return ""
    most = sum(run.unanswered_cost for run in runs)
    limit = f", for up to {dollars(most)}, which counts against limits" if most else ""
    return f" {counted(calls, 'call')} got no reply and may have been billed too{limit}."


def gate_sentence(result: GateResult) -> str:
    """Say how the gate came out, or nothing where none was set."""
    if not result.is_set:
        return ""
    if not result.passed:
        return f"Gate failed: {'; '.join(result.reasons)}."
    if result.reservations:
        return f"Gate passed only for lack of --strict: {'; '.join(result.reservations)}."
    if result.had_too_few_pairs_to_fail:
        return "Gate passed, but on too few pairs to prove any harm."
    return "Gate passed."


def position_warning(summary: ScoredSummary, advice: str = "") -> Iterator[str]:
    habit = Frequency.of(outcome.by_position for outcome in summary.scores.outcomes)
    if follows_position(habit):
        yield (
            f"The judge mostly follows position: in {habit.hits} of {habit.cases} pairs it "
            f"chose the same side in both orders.{advice}"
        )


def client_json(plan: Plan) -> dict[str, str] | None:
    return {"name": plan.client.name, "version": plan.client.version} if plan.client else None


def common_json(
    summary: Summary, headline: str, result: GateResult, notes: list[str]
) -> dict[str, Any]:
    """Give the keys that the JSON report of every kind of run holds."""
    run, served = summary.run, summary.served_models
    return {
        "schema_version": SCHEMA_VERSION,
        "id": summary.run.id,
        "kind": summary.plan.kind,
        "headline": headline,
        "gate": {"passed": result.passed, "reasons": result.reasons},
        "estimated_cost": summary.total_use.cost,
        "blind_spots": [spot.as_published() for spot in summary.blind_spots],
        "notes": notes,
        "unanswered_calls": {"count": run.unanswered_calls, "most_cost": run.unanswered_cost},
        "served_models": {"answers": served.answers, "judge": served.judge},
    }
