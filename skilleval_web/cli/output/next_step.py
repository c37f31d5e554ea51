"""After a comparison, the one command that is most worth running next."""

import shlex
import sys
from collections.abc import Iterator, Sequence

from evals.kinds.comparison.plan import ComparisonPlan
from evals.models import Job, Run
from evals.reports.report import Report
from judges.verdicts import Verdict


def next_step(job: Job, report: Report) -> str:
    """Give "" where the report itself has named it."""
    if not (isinstance(job, Run) and job.kind == ComparisonPlan.kind and job.rounds):
        return ""
    typed = sys.argv[1:]
    can_be_repeated = "resume" not in typed[:1] and not (report.blind_spots or report.show_command)
    if can_be_repeated and job.is_partial:
        return f"run the whole suite: {_command(_without(typed, '--task', '--tag'))}"
    if can_be_repeated and job.verdict == Verdict.UNPROVEN and not job.plan.options.is_auto:
        again = [*_without(typed, "--runs"), "--runs", "auto"]
        return f"add rounds until it is sure: {_command([w for w in again if w != '--fresh'])}"
    return "" if report.show_command else f"read the answers: skilleval show {job.id}"


def _without(words: Sequence[str], *flags: str) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if before not in flags and word.partition("=")[0] not in flags:
            yield word


def _command(words: Iterator[str] | Sequence[str]) -> str:
    return shlex.join(["skilleval", *words])
