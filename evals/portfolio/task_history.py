"""What a skill's runs show about its single tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

from evals.models import Run, SuiteVersion
from evals.models.standings import TaskTally
from evals.reports.earlier import distinct, task_fingerprint
from evals.reports.tasks import standing_of
from judges.tasks import Task

RUNS_LOOKED_AT = 20
PAIRS_TO_CALL_A_TASK_BLIND = 3


@dataclass(frozen=True)
class Cell:
    run: Run
    tally: TaskTally | None
    standing: str = ""
    # Clearly lower than in the run before, which was like for like.
    has_regressed: bool = False


def task_grid(runs: Sequence[Run], breaks: Sequence[bool]) -> dict[str, list[Cell]]:
    """Each task's cells, oldest run first. Tasks that regressed lately come first."""
    figures = [run.tally.figures for run in runs]
    grid: dict[str, list[Cell]] = {name: [] for each in reversed(figures) for name in each.tasks}
    for name, cells in grid.items():
        for run, found, is_break in zip(runs, figures, breaks, strict=True):
            tally = found.tasks.get(name)
            if tally is None or tally.diff is None:
                cells.append(Cell(run, tally))
                continue
            before = cells[-1].tally if cells and not is_break else None
            drop = before.diff - tally.diff if before and before.diff is not None else 0
            standing = standing_of(tally.diff, found.margin)
            cells.append(Cell(run, tally, standing, drop >= 2 * found.margin))
    return dict(sorted(grid.items(), key=lambda row: [not c.has_regressed for c in row[1][::-1]]))


def blind_tasks(version: SuiteVersion, tasks: Sequence[Task]) -> dict[str, int]:
    """Those that were neutral in every run against no skill, with their number of pairs."""
    runs = Run.objects.filter(suite__suite=version.suite_id, baseline=None).select_related("tally")
    figures = [run.tally.figures for run in distinct(runs)[:RUNS_LOOKED_AT]]
    blind = {}
    for task in tasks:
        mark = task_fingerprint(task)
        found = [
            (t, each.margin)
            for each in figures
            if (t := each.tasks.get(task.id)) and t.mark == mark
        ]
        pairs = sum(tally.scored for tally, _ in found)
        if pairs >= PAIRS_TO_CALL_A_TASK_BLIND and all(abs(t.diff or 0) < m for t, m in found):
            blind[task.id] = pairs
    return blind
