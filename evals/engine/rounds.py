"""Lay out rounds as pairs and steps, in the order in which they are best done."""

from collections import deque
from collections.abc import Iterable

from evals.models import Pair, Run, Step
from evals.plans.plan import Side
from evals.providers.registry import provider_of


def plan_rounds(run: Run, count: int) -> None:
    """Each pair is judged soon after its answers, except that the last answers all go first:
    otherwise the run would end on a few stragglers."""
    plan = run.plan
    unjudged: deque[Pair] = deque()
    for number in range(run.rounds + 1, run.rounds + count + 1):
        steps = []
        pairs = (Pair(run=run, task_index=index, round=number) for index in plan.places)
        for pair in Pair.objects.bulk_create(pairs):
            steps += _steps(pair, Step.Kind.ANSWER, plan.answered_sides, plan.model)
            unjudged.append(pair)
            if len(unjudged) > plan.options.concurrency:
                steps += _judgements(unjudged.popleft())
        Step.objects.bulk_create(steps)
    Step.objects.bulk_create(step for pair in unjudged for step in _judgements(pair))
    run.rounds += count
    run.save(update_fields=["rounds"])


def _judgements(pair: Pair) -> list[Step]:
    plan = pair.run.plan
    sides = plan.judged_sides(pair.task_index, pair.round)
    return _steps(pair, Step.Kind.JUDGEMENT, sides, plan.judge or plan.model)


def _steps(pair: Pair, kind: Step.Kind, sides: Iterable[Side], model: str) -> list[Step]:
    state = Step.State.READY if kind == Step.Kind.ANSWER else Step.State.WAITING
    provider = provider_of(model).name
    return [
        Step(run_id=pair.run_id, pair=pair, kind=kind, side=side, provider=provider, state=state)
        for side in sides
    ]
