"""Whether a run lets a merge through."""

from collections.abc import Iterator
from dataclasses import dataclass

from evals.numbers import counted, points
from evals.reports.summary import Summary
from judges.stopping import Gate
from judges.verdicts import Verdict


@dataclass(frozen=True)
class GateResult:
    # Whether anything could have failed it.
    is_set: bool
    reasons: list[str]

    @property
    def passed(self) -> bool:
        return not self.reasons


def gate(summary: Summary) -> GateResult:
    options = summary.plan.options
    chosen = (options.gate, options.fail_below, options.fail_if_hurt_pct)
    has_bars = any(grade.is_binding for grade in summary.grades.values())
    is_set = has_bars or any(each is not None for each in chosen)
    if summary.verdict is Verdict.INCOMPLETE:
        return GateResult(is_set, ["the run is incomplete"])
    return GateResult(is_set, [*_of_the_interval(summary), *_of_the_tasks(summary)])


def _of_the_interval(summary: Summary) -> Iterator[str]:
    chosen, effect, scale = summary.plan.options.gate, summary.assessment.effect, summary.plan.scale
    if chosen and effect and not chosen.passes(effect, scale):
        yield {
            Gate.BLOCK_HARM: f"{chosen}: the verdict is {summary.verdict}",
            Gate.PROVE_SAFE: f"{chosen}: a loss of {scale.margin:g} is not ruled out",
            Gate.PROVE_HELP: f"{chosen}: the verdict is {summary.verdict}",
        }[chosen]


def _of_the_tasks(summary: Summary) -> Iterator[str]:
    if summary.avg_diff is None:
        return
    options = summary.plan.options
    if options.fail_below is not None and summary.avg_diff < options.fail_below:
        yield f"effectiveness {points(summary.avg_diff)} is below {options.fail_below:g}"
    hurt = 100 * summary.counts["hurt"] / len(summary.scored_tasks)
    if options.fail_if_hurt_pct is not None and hurt > options.fail_if_hurt_pct:
        yield f"{hurt:.3g}% of the tasks were hurt, more than {options.fail_if_hurt_pct:g}%"
    # A named gate has a known error rate, which a bar on each task would spoil.
    failed = sum(grade.is_binding and not grade.passed for grade in summary.grades.values())
    if failed and options.gate is None:
        yield f"{counted(failed, 'task')} failed on criteria.json"
