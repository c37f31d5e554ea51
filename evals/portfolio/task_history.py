"""Follows each task of a skill across its runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from evals.kinds.comparison.history import distinct, measurements, with_stats
from evals.kinds.comparison.stats import Stats, TaskStats, task_fingerprint
from evals.models import Run, SuiteVersion
from judges import directions
from judges.tasks import Task

RUNS_LOOKED_AT = 20
PAIRS_TO_CALL_A_TASK_BLIND = 3


@dataclass(frozen=True)
class Cell:
    run: Run
    stats: TaskStats | None
    # The task is proven to do worse than in its last result that was like for like.
    has_regressed: bool = False


def task_grid(history: Sequence[tuple[Run, Stats]], shown: int) -> dict[str, list[Cell]]:
    """Give each task's cells in the last runs, the oldest first. Late regressions come first."""
    columns = range(len(history))[-shown:]
    dropped = {index: _dropped_tasks(history, index) for index in columns}
    task_ids = dict.fromkeys(each for index in columns[::-1] for each in history[index][1].tasks)
    grid = {
        task_id: [
            Cell(history[n][0], history[n][1].tasks.get(task_id), task_id in dropped[n])
            for n in columns
        ]
        for task_id in task_ids
    }

    def lateness_of_regressions(task_id: str) -> list[bool]:
        return [cell.has_regressed for cell in reversed(grid[task_id])]

    return {each: grid[each] for each in sorted(grid, key=lateness_of_regressions, reverse=True)}


def _dropped_tasks(history: Sequence[tuple[Run, Stats]], index: int) -> set[str]:
    """Each task is set against its last result that was like for like.

    A break may show in one run of a version and be confirmed only in the next, so a task that is
    newly broken is also set against the version before.
    """
    run, now = history[index]
    alike = [
        each for each in history[:index] if each[1].setup.is_alike_but_for_its_suite(now.setup)
    ]
    last = _last_results(alike)
    older = _last_results([each for each in alike if each[0].candidate_id != run.candidate_id])
    newly_broken = {
        task_id
        for task_id, task in now.tasks.items()
        if task.definition in last
        and task.record.is_broken > last[task.definition].record.is_broken
    }
    return _drops_since(last, now) | (_drops_since(older, now) & newly_broken)


def _last_results(history: Sequence[tuple[Run, Stats]]) -> dict[str, TaskStats]:
    tasks = (task for _, stats in history for task in stats.tasks.values())
    return {task.definition: task for task in tasks if task.scored}


def _drops_since(last: dict[str, TaskStats], now: Stats) -> set[str]:
    records = {
        task_id: (last[task.definition].record, task.record)
        for task_id, task in now.tasks.items()
        if task.definition in last
    }
    found = zip(records, directions.changes(list(records.values())), strict=True)
    return {task_id for task_id, direction in found if direction == "worse"}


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
