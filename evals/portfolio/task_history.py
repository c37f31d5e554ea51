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
    # The task did clearly worse than in its last result that was like for like.
    has_regressed: bool = False


def task_grid(history: Sequence[tuple[Run, Stats]], shown: int) -> dict[str, list[Cell]]:
    """Give each task's cells in the last runs, the oldest first. Late regressions come first."""
    columns = range(len(history))[-shown:]
    alike = {index: list(_earlier_and_alike(history, index)) for index in columns}
    task_ids = dict.fromkeys(each for index in columns[::-1] for each in history[index][1].tasks)
    grid = {
        task_id: [_cell(task_id, *history[index], alike[index]) for index in columns]
        for task_id in task_ids
    }

    def lateness_of_regressions(task_id: str) -> list[bool]:
        return [cell.has_regressed for cell in reversed(grid[task_id])]

    return {each: grid[each] for each in sorted(grid, key=lateness_of_regressions, reverse=True)}


def _earlier_and_alike(history: Sequence[tuple[Run, Stats]], index: int) -> Iterator[Stats]:
    setup = history[index][1].setup
    earlier = (stats for _, stats in reversed(history[:index]))
    return (stats for stats in earlier if stats.setup.is_alike_but_for_its_suite(setup))


def _cell(task_id: str, run: Run, stats: Stats, alike: Sequence[Stats]) -> Cell:
    task = stats.tasks.get(task_id)
    if task is None or task.effect is None:
        return Cell(run, task)
    same = (each.tasks[task_id] for each in alike if task_id in each.tasks)
    effects = (each.effect for each in same if each.definition == task.definition)
    before = next((effect for effect in effects if effect is not None), task.effect)
    has_regressed = before - task.effect >= 2 * stats.margin
    return Cell(run, task, task_status_of(task.effect, stats.margin), has_regressed)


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
