"""A comparison's gate decides whether it lets a merge through."""

from collections.abc import Collection, Iterator

from evals.kinds.comparison.grades import Grade
from evals.numbers import counted, points
from evals.plans.options import Options
from evals.plans.results import GateResult
from evals.plans.scores import Scores
from judges.scores import Scale
from judges.statistics import Sample, effect
from judges.stopping import PAIRS_TO_PROVE_SAFE, Gate
from judges.verdicts import Verdict


def gate_of(scores: Scores, grades: Collection[Grade], options: Options) -> GateResult:
    is_set = options.sets_a_gate or any(grade.is_binding for grade in grades)
    if scores.verdict is Verdict.INCOMPLETE:
        return GateResult(is_set, ["the run is incomplete"])
    reasons = [*_on_the_interval(scores, options.gate), *_on_the_tasks(scores, grades, options)]
    return GateResult(is_set, reasons)


def warnings_about_the_gate(options: Options, tasks: int, scale: Scale) -> Iterator[str]:
    """Warn of a run that is too small for its gate."""
    gate = options.gate
    rounds = options.most_rounds
    size = f"{counted(tasks, 'task')} × {counted(rounds, 'round')}"
    if gate is Gate.PROVE_SAFE and tasks * rounds < PAIRS_TO_PROVE_SAFE:
        yield (
            f"{size} is too small a suite for {gate}, which will often fail a harmless skill. It "
            "needs about 20 tasks, with automatic rounds."
        )
    elif gate and effect(Sample(tasks * rounds, scale.limit, 0), scale, rounds).low <= 0:
        never = "fail" if gate is Gate.BLOCK_HARM else "pass"
        yield f"With {size}, {gate} can never {never}. Add tasks, or use automatic rounds."


def _on_the_interval(scores: Scores, gate: Gate | None) -> Iterator[str]:
    interval = scores.assessment.effect
    if gate is None or interval is None or gate.passes(interval, scores.scale):
        return
    if gate is Gate.PROVE_SAFE:
        yield f"{gate}: a loss of {scores.scale.margin:g} is not ruled out"
    else:
        yield f"{gate}: the verdict is {scores.verdict}"


def _on_the_tasks(scores: Scores, grades: Collection[Grade], options: Options) -> Iterator[str]:
    if scores.avg_diff is None:
        return
    if options.fail_below is not None and scores.avg_diff < options.fail_below:
        yield f"effectiveness {points(scores.avg_diff)} is below {options.fail_below:g}"
    hurt = 100 * scores.counts["hurt"] / len(scores.scored_tasks)
    if options.fail_if_hurt_pct is not None and hurt > options.fail_if_hurt_pct:
        yield f"{hurt:.3g}% of the tasks were hurt, more than {options.fail_if_hurt_pct:g}%"
    # A named gate has a known error rate, which a bar on each task would spoil.
    failed = sum(grade.is_binding and not grade.passed for grade in grades)
    if failed and options.gate is None:
        yield f"{counted(failed, 'task')} failed on criteria.json"
