"""Whether a run lets a merge through."""

from collections.abc import Iterator
from dataclasses import dataclass

from evals.numbers import points
from evals.reports.summary import Summary
from judges.verdicts import Verdict


@dataclass(frozen=True)
class Gate:
    # Whether any threshold was set.
    is_set: bool
    reasons: list[str]

    @property
    def passed(self) -> bool:
        return not self.reasons


def gate(summary: Summary) -> Gate:
    options = summary.plan.options
    is_set = options.fail_below is not None or options.fail_if_hurt_pct is not None
    if summary.verdict is Verdict.INCOMPLETE:
        return Gate(is_set, ["the run is incomplete"])
    return Gate(is_set, list(_failures(summary)))


def _failures(summary: Summary) -> Iterator[str]:
    least, most = summary.plan.options.fail_below, summary.plan.options.fail_if_hurt_pct
    if least is not None and summary.avg_diff is not None and summary.avg_diff < least:
        yield f"effectiveness {points(summary.avg_diff)} is below {least:g}"
    hurt = 100 * summary.counts["hurt"] / len(summary.scored_tasks)
    if most is not None and hurt > most:
        yield f"{hurt:.3g}% of the tasks were hurt, more than {most:g}%"
