"""The kinds of run. Code that serves every kind asks this table how they differ."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.reporting.report import comparison_report
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.generation.from_git.plan import FromGitPlan
from evals.kinds.generation.from_transcript.plan import FromTranscriptPlan
from evals.kinds.generation.from_work_report import FromWorkSummary, from_work_report
from evals.kinds.generation.plan import DraftPlan, EditsPlan
from evals.kinds.generation.queries import QueriesPlan
from evals.kinds.generation.queries_report import QueriesSummary, queries_report
from evals.kinds.generation.report import DraftSummary, EditsSummary, draft_report, edits_report
from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.kinds.judge_check.report import JudgeCheckSummary, judge_check_report
from evals.kinds.rematch.plan import RematchPlan
from evals.kinds.rematch.report import RematchSummary
from evals.kinds.trial.plan import ProofPlan, TrialPlan
from evals.kinds.trial.report import TrialSummary
from evals.kinds.triggers.plan import TriggersPlan
from evals.kinds.triggers.report import triggers_report
from evals.kinds.triggers.summary import TriggersSummary
from evals.models import Run
from evals.plans.plan import Plan
from evals.providers.registry import display_name
from evals.reports.breakdown import Unscored
from evals.reports.report import Report
from evals.reports.summary import Summary

OwnSummary = TypeVar("OwnSummary", bound=Summary)


@dataclass(frozen=True)
class Kind(Generic[OwnSummary]):
    plan: type[Plan]
    summary: type[OwnSummary]
    report: Callable[[OwnSummary], Report]
    # A list of runs calls one this. It may name `{candidate}`, `{baseline}` and `{model}`.
    title: str
    # Its verdict says whether one side is better, and so is shown in lists.
    shows_verdict: bool = False
    # A batch's report gives such a run in full, even when nothing is wrong with it.
    always_in_full: bool = False


_KINDS: list[Kind[Any]] = [
    Kind(
        ComparisonPlan,
        ComparisonSummary,
        comparison_report,
        title="{candidate} against {baseline}",
        shows_verdict=True,
    ),
    Kind(
        RematchPlan,
        RematchSummary,
        comparison_report,
        title="New against old answers of {candidate}",
        shows_verdict=True,
    ),
    Kind(JudgeCheckPlan, JudgeCheckSummary, judge_check_report, title="Check of the judge {model}"),
    Kind(
        TriggersPlan,
        TriggersSummary,
        triggers_report,
        title="Triggers of {candidate}",
        always_in_full=True,
    ),
    Kind(DraftPlan, DraftSummary, draft_report, title="Draft of a suite for {candidate}"),
    Kind(
        QueriesPlan,
        QueriesSummary,
        queries_report,
        title="Draft of trigger queries for {candidate}",
    ),
    Kind(FromGitPlan, FromWorkSummary, from_work_report, title="Tasks from commits"),
    Kind(FromTranscriptPlan, FromWorkSummary, from_work_report, title="Tasks from transcripts"),
    Kind(TrialPlan, TrialSummary, comparison_report, title="Trial for an edit of {candidate}"),
    Kind(
        ProofPlan, TrialSummary, comparison_report, title="Held-out test of an edit of {candidate}"
    ),
    Kind(EditsPlan, EditsSummary, edits_report, title="Edits written for {candidate}"),
]
KINDS: dict[str, Kind[Any]] = {kind.plan.kind: kind for kind in _KINDS}


def fresh_report(run: Run) -> Report:
    """Build the report from every pair. Most callers want `stored_reports.run_report` instead."""
    kind = KINDS[run.kind]
    summary = kind.summary.of(run)
    unscored = Unscored.of(summary.unscored)
    return replace(kind.report(summary), unscored=unscored, blind_spots=summary.blind_spots)


def title_of(run: Run) -> str:
    return KINDS[run.kind].title.format(
        candidate=run.candidate, baseline=run.baseline_name, model=display_name(run.model)
    )
