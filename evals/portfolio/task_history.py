"""This module follows each task of a skill across its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evals.kinds.comparison.history import distinct, measurements, with_stats
from evals.kinds.comparison.stats import Stats, TaskStats, task_fingerprint
from evals.models import Run, SuiteVersion
from evals.plans.scores import task_status_of
from judges.tasks import Task

RUNS_LOOKED_AT = 20
PAIRS_TO_CALL_A_TASK_BLIND = 3


@dataclass(frozen=True)
class Cell:
    run: Run
    stats: TaskStats | None
    status: str = ""
    # The task did clearly worse than in the run before, which was like for like.
    has_regressed: bool = False


def task_grid(history: Sequence[tuple[Run, Stats]]) -> dict[str, list[Cell]]:
    """Give each task's cells, the oldest run first. Tasks that regressed lately come first."""
    task_ids = dict.fromkeys(task_id for _, stats in reversed(history) for task_id in stats.tasks)
    grid = {task_id: list(_cells(task_id, history)) for task_id in task_ids}

    def lateness_of_regressions(task_id: str) -> list[bool]:
        return [cell.has_regressed for cell in reversed(grid[task_id])]

    return {each: grid[each] for each in sorted(grid, key=lateness_of_regressions, reverse=True)}


def _cells(task_id: str, history: Sequence[tuple[Run, Stats]]) -> Iterator[Cell]:
    before: Stats | None = None
    for run, stats in history:
        task = stats.tasks.get(task_id)
        if task is None or task.effect is None:
            yield Cell(run, task)
        else:
            is_like_for_like = before and not before.setup.differences(stats.setup)
            earlier = before.tasks.get(task_id) if before and is_like_for_like else None
            drop = earlier.effect - task.effect if earlier and earlier.effect is not None else 0
            yield Cell(
                run, task, task_status_of(task.effect, stats.margin), drop >= 2 * stats.margin
            )
        before = stats


def blind_tasks(version: SuiteVersion, tasks: Sequence[Task]) -> dict[str, int]:
    """Give the tasks that were neutral in every run against no skill, with their pair counts."""
    runs = measurements().filter(suite__suite=version.suite_id, baseline=None)
    history = with_stats(distinct(runs)[:RUNS_LOOKED_AT])
    blind = {}
    for task in tasks:
        fingerprint = task_fingerprint(task)
        pairs = 0
        was_always_neutral = True
        for _, stats in history:
            found = stats.tasks.get(task.id)
            if found and found.fingerprint == fingerprint:
                pairs += found.scored
                was_always_neutral &= abs(found.effect or 0) < stats.margin
        if was_always_neutral and pairs >= PAIRS_TO_CALL_A_TASK_BLIND:
            blind[task.id] = pairs
    return blind
