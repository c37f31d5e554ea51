"""A run's pairs and steps are created a few at a time, so that no run is too large to start."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence

from evals.engine.steps.abilities import needs_of
from evals.models import Pair, Run, Step
from evals.plans.results import StepKind
from evals.providers.registry import provider_of
from judges.pairs import Side

# Laying out this many holds the run for about a tenth of a second.
PAIRS_AT_A_TIME = 200


def add_rounds_to(run: Run, count: int) -> None:
    """Count more rounds as the run's work. The caller saves the run."""
    # Extra pairs that the new rounds reach become part of them, and are counted already.
    reached = 0
    if run.rounds:
        reached = run.pairs.filter(round__gt=run.rounds, round__lte=run.rounds + count).count()
    run.rounds += count
    run.pair_count = run.rounds * len(run.plan.tasks)
    run.step_count += (count * len(run.plan.tasks) - reached) * _steps_per_pair(run)


def add_extra_pairs(run: Run, task_indices: Sequence[int]) -> None:
    """Give these tasks one more pair each, after their last. The caller saves the run."""
    existing = run.pairs.filter(round__gt=run.rounds).values_list("task_index", flat=True)
    counts = Counter(existing)
    places = []
    for index in task_indices:
        counts[index] += 1
        places.append((index, run.rounds + counts[index]))
    _create_pairs(run, places)
    run.step_count += len(places) * _steps_per_pair(run)


def lay_out_next(run: Run) -> None:
    """Create the run's next pairs. The caller holds the run's row."""
    order = list(run.plan.places)
    end = min(run.pairs_laid_out + PAIRS_AT_A_TIME, run.pair_count)
    positions = (divmod(position, len(order)) for position in range(run.pairs_laid_out, end))
    places = [(order[place], earlier_rounds + 1) for earlier_rounds, place in positions]
    if run.plan.most_extra_pairs and places:
        later = run.pairs.filter(round__gte=places[0][1])
        existing = set(later.values_list("task_index", "round"))
        places = [place for place in places if place not in existing]
    _create_pairs(run, places)
    run.pairs_laid_out = end
    run.save(update_fields=["pairs_laid_out"])


def _create_pairs(run: Run, places: Iterable[tuple[int, int]]) -> None:
    """Create a pair for each task index and round, with steps in the order they are best done in.

    Each pair is judged soon after its answers, except that the last answers all go first.
    Otherwise the run would end on a few stragglers.
    """
    plan = run.plan
    pairs = Pair.objects.bulk_create(
        Pair(run=run, task_index=index, round=number) for index, number in places
    )
    steps: list[Step] = []
    unjudged: deque[Pair] = deque()
    for pair in pairs:
        for side in plan.answered_sides:
            steps += _steps(pair, StepKind.ANSWER, [side], plan.model_of(side))
        unjudged.append(pair)
        if len(unjudged) > plan.options.concurrency:
            steps += _judgements(unjudged.popleft())
    steps += [step for pair in unjudged for step in _judgements(pair)]
    Step.objects.bulk_create(steps)


def _steps_per_pair(run: Run) -> int:
    return len(run.plan.answered_sides) + len(run.plan.judged_sides(0, 1))


def _judgements(pair: Pair) -> list[Step]:
    plan = pair.run.plan
    sides = plan.judged_sides(pair.task_index, pair.round)
    return _steps(pair, StepKind.JUDGEMENT, sides, plan.judge or plan.model)


def _steps(pair: Pair, kind: StepKind, sides: Sequence[Side], model: str) -> list[Step]:
    plan = pair.run.plan
    waiting = set(Side)
    if kind == StepKind.ANSWER:
        follows = Side.CANDIDATE in sides and plan.follows_the_baseline(plan.tasks[pair.task_index])
        waiting = {Side.CANDIDATE} if follows else set()
    provider = provider_of(model).name
    needs = needs_of(pair.run.plan) if kind == StepKind.ANSWER else ""
    return [
        Step(
            run_id=pair.run_id,
            pair=pair,
            kind=kind,
            side=side,
            provider=provider,
            model=model,
            needs=needs,
            state=Step.State.WAITING if side in waiting else Step.State.READY,
        )
        for side in sides
    ]
