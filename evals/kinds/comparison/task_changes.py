"""How each task's score changed between two runs."""

from dataclasses import dataclass

from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.plans.scores import TaskResult, exact
from evals.reports.breakdown import caption_of
from judges import directions
from judges.directions import Direction


@dataclass(frozen=True)
class TaskChange:
    task_id: str
    before: TaskResult | None
    after: TaskResult | None
    direction: Direction = "undecided"

    @property
    def caption(self) -> str:
        result = self.after or self.before
        return caption_of(result.task) if result else ""

    @property
    def change(self) -> float | None:
        if (
            not (self.before and self.after)
            or self.before.effect is None
            or self.after.effect is None
        ):
            return None
        if self.before.scale.limit != self.after.scale.limit:
            return None
        return exact(self.after.effect - self.before.effect)

    @property
    def label(self) -> str:
        """The change in a word or two. A new, missing or unscored task does not count as worse."""
        if self.before is None:
            return "new"
        if self.after is None:
            return "removed"
        if self.before.scale.limit != self.after.scale.limit:
            return "scored differently"
        if self.change is None:
            return "unscored"
        if self.before.task != self.after.task:
            return "edited"
        return self.direction


def task_changes(before: ComparisonSummary, after: ComparisonSummary) -> list[TaskChange]:
    """Give each task's change: those that are worse, and then the largest drop first."""
    old = {result.task.id: result for result in before.scores.tasks}
    new = {result.task.id: result for result in after.scores.tasks}
    shared = [task_id for task_id in new if task_id in old]
    found = directions.changes([(old[each].record, new[each].record) for each in shared])
    ways = dict(zip(shared, found, strict=True))
    changes = [
        TaskChange(each, old.get(each), new.get(each), ways.get(each, "undecided"))
        for each in new | old
    ]
    return sorted(
        changes, key=lambda each: (each.label != "worse", each.change is None, each.change or 0)
    )
