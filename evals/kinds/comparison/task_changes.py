"""How each task's score changed between two runs."""

from dataclasses import dataclass

from evals.kinds.comparison.summary import ComparisonSummary
from evals.plans.scores import TaskResult, exact
from evals.reports.breakdown import caption_of


@dataclass(frozen=True)
class TaskChange:
    task_id: str
    before: TaskResult | None
    after: TaskResult | None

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
        if abs(self.change) < self.after.scale.margin:
            return "steady"
        return "better" if self.change > 0 else "worse"


def task_changes(before: ComparisonSummary, after: ComparisonSummary) -> list[TaskChange]:
    """Give each task's change, the largest drop first."""
    old = {result.task.id: result for result in before.scores.tasks}
    new = {result.task.id: result for result in after.scores.tasks}
    changes = [TaskChange(task_id, old.get(task_id), new.get(task_id)) for task_id in new | old]
    return sorted(changes, key=lambda each: (each.change is None, each.change or 0))
