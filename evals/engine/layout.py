"""A run's pairs and steps are created a few at a time, so that no run is too large to start."""

from collections import deque
from collections.abc import Iterable

from evals.models import Pair, Run, Step
from evals.plans.results import StepKind
from evals.providers.registry import provider_of
from judges.pairs import Side

# Laying out this many holds the run for about a tenth of a second.
PAIRS_AT_A_TIME = 200


def add_rounds_to(run: Run, count: int) -> None:
    """Count more rounds as the run's work. The caller saves the run."""
    plan = run.plan
    steps_per_pair = len(plan.answered_sides) + len(plan.judged_sides(0, 1))
    run.rounds += count
    run.pair_count = run.rounds * len(plan.tasks)
    run.step_count = run.pair_count * steps_per_pair


def lay_out_next(run: Run) -> None:
    """Create the run's next pairs and their steps, in the order in which they are best done.

    Each pair is judged soon after its answers, except that the last answers all go first.
    Otherwise the run would end on a few stragglers. The caller holds the run's row.
    """
    plan, order = run.plan, list(run.plan.places)
    end = min(run.pairs_laid_out + PAIRS_AT_A_TIME, run.pair_count)
    positions = (divmod(position, len(order)) for position in range(run.pairs_laid_out, end))
    pairs = Pair.objects.bulk_create(
        Pair(run=run, task_index=order[place], round=earlier_rounds + 1)
        for earlier_rounds, place in positions
    )
    steps: list[Step] = []
    unjudged: deque[Pair] = deque()
    for pair in pairs:
        steps += _steps(pair, StepKind.ANSWER, plan.answered_sides, plan.model)
        unjudged.append(pair)
        if len(unjudged) > plan.options.concurrency:
            steps += _judgements(unjudged.popleft())
    steps += [step for pair in unjudged for step in _judgements(pair)]
    Step.objects.bulk_create(steps)
    run.pairs_laid_out = end
    run.save(update_fields=["pairs_laid_out"])


def _judgements(pair: Pair) -> list[Step]:
    plan = pair.run.plan
    sides = plan.judged_sides(pair.task_index, pair.round)
    return _steps(pair, StepKind.JUDGEMENT, sides, plan.judge or plan.model)


def _steps(pair: Pair, kind: StepKind, sides: Iterable[Side], model: str) -> list[Step]:
    state = Step.State.READY if kind == StepKind.ANSWER else Step.State.WAITING
    provider = provider_of(model).name
    return [
        Step(
            run_id=pair.run_id,
            pair=pair,
            kind=kind,
            side=side,
            provider=provider,
            model=model,
            state=state,
        )
        for side in sides
    ]
