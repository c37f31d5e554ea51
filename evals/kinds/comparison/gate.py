"""A comparison's gate decides whether it lets a merge through."""

from collections.abc import Collection, Iterator

from evals.kinds.comparison.grades import Grade
from evals.numbers import counted, points
from evals.plans.blind_spots import named
from evals.plans.options import AUTO, Options
from evals.plans.results import GateResult
from evals.plans.scores import Scores
from judges.methods import LATEST_METHOD, METHODS
from judges.scores import Scale
from judges.statistics import Sample
from judges.stopping import PAIRS_TO_PROVE_SAFE, Gate
from judges.verdicts import Verdict


def gate_of(scores: Scores, grades: Collection[Grade], options: Options) -> GateResult:
    is_set = options.sets_a_gate or any(grade.is_binding for grade in grades)
    if scores.verdict is Verdict.INCOMPLETE:
        return GateResult(is_set, ["the run is incomplete"])
    reasons = [*_on_the_interval(scores, options), *_on_the_tasks(scores, grades, options)]
    reservations: list[str] = []
    if scores.broken_tasks:
        (reasons if options.strict else reservations).append(
            f"it breaks {named(scores.broken_tasks)}"
        )
    if scores.blind_spots:
        unseen = f"the run has {counted(len(scores.blind_spots), 'blind spot')}"
        (reasons if options.fails_on_blind_spots else reservations).append(unseen)
    return GateResult(is_set, reasons, reservations, _had_too_few_pairs_to_fail(scores, options))


def with_rounds_for_its_gate(options: Options, tasks: int, scale: Scale) -> Options:
    """Use automatic rounds where none were named and one round would not do."""
    can_never_fail = options.gate is Gate.BLOCK_HARM and not _can_prove_anything(tasks, 1, scale)
    if (options.strict or options.baseline_model or can_never_fail) and not options.names_rounds:
        return options.changed(runs=AUTO)
    return options


def warnings_about_the_gate(options: Options, tasks: int, scale: Scale) -> Iterator[str]:
    """Warn of a run that is too small for its gate."""
    gate = options.gate
    rounds = options.most_rounds
    at_most = "at most " if options.is_auto else ""
    size = f"{counted(tasks, 'task')} × {at_most}{counted(rounds, 'round')}"
    if gate is Gate.PROVE_SAFE and tasks * rounds < PAIRS_TO_PROVE_SAFE:
        yield (
            f"{size} is too small a suite for {gate}, which will often fail a harmless skill. It "
            "needs about 20 tasks, with the rounds set to auto."
        )
    elif gate and not _can_prove_anything(tasks, rounds, scale):
        never = "fail" if gate is Gate.BLOCK_HARM else "pass"
        yield f"With {size}, {gate} can never {never}. Add tasks, or use automatic rounds."


def _had_too_few_pairs_to_fail(scores: Scores, options: Options) -> bool:
    looks_for_harm = options.gate is Gate.BLOCK_HARM or (options.strict and not options.gate)
    if not (looks_for_harm and scores.tasks):
        return False
    return not _can_prove_anything(len(scores.tasks), scores.rounds, scores.scale)


def _can_prove_anything(tasks: int, rounds: int, scale: Scale) -> bool:
    clearest = Sample(tasks * rounds, scale.limit, 0, tasks)
    return METHODS[LATEST_METHOD].effect(clearest, scale, rounds).low > 0


def _on_the_interval(scores: Scores, options: Options) -> Iterator[str]:
    found = scores.assessment
    gate = options.gate or (Gate.BLOCK_HARM if options.strict else None)
    if gate is None or gate.lets_through(found, scores.scale):
        return
    reason = f"the verdict is {scores.verdict}"
    if found.shows_harm and scores.verdict is not Verdict.HURTS:
        reason = "the scores show harm, which nothing has ruled out"
    elif gate is Gate.PROVE_SAFE:
        reason = f"a loss of {scores.scale.margin:g} is not ruled out"
    yield f"{gate}: {reason}" if options.gate else reason


def _on_the_tasks(scores: Scores, grades: Collection[Grade], options: Options) -> Iterator[str]:
    if scores.avg_diff is None:
        return
    if options.fail_below is not None and scores.avg_diff < options.fail_below:
        yield f"effectiveness {points(scores.avg_diff)} is below {options.fail_below:g}"
    hurt = 100 * scores.leanings["hurt"] / len(scores.scored_tasks)
    if options.fail_if_hurt_pct is not None and hurt > options.fail_if_hurt_pct:
        yield f"{hurt:.3g}% of the tasks scored lower, more than {options.fail_if_hurt_pct:g}%"
    # A named gate has a known error rate, which a bar on each task would spoil.
    failed = sum(grade.is_binding and not grade.passed for grade in grades)
    if failed and options.gate is None:
        yield f"{counted(failed, 'task')} failed on criteria.json"
