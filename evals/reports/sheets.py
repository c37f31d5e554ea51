"""The report of a run of any kind."""

from evals.models import Run
from evals.plans.plan import Kind
from evals.reports import comparison, drafts, judge_check, triggers
from evals.reports.sheet import Sheet
from evals.reports.summary import Summary

_MAKERS = {
    Kind.COMPARISON: comparison.sheet,
    Kind.REMATCH: comparison.sheet,
    Kind.JUDGE_CHECK: judge_check.sheet,
    Kind.TRIGGERS: triggers.sheet,
    Kind.DRAFT: drafts.sheet,
}


def sheet_of(run: Run) -> Sheet:
    return sheet_from(Summary.of(run))


def sheet_from(summary: Summary) -> Sheet:
    return _MAKERS[summary.plan.kind](summary)
