"""What changed between two runs."""

from dataclasses import dataclass

from evals.plans.plan import Side
from evals.providers.registry import display_name
from evals.reports.summary import Summary
from evals.reports.tasks import TaskResult, exact


@dataclass(frozen=True)
class TaskChange:
    task_id: str
    before: TaskResult | None
    after: TaskResult | None

    @property
    def change(self) -> float | None:
        if self.before and self.after and None not in (self.before.diff, self.after.diff):
            if self.before.scale.limit != self.after.scale.limit:
                return None
            return exact((self.after.diff or 0) - (self.before.diff or 0))
        return None

    @property
    def label(self) -> str:
        """A new, missing or unscored task is no loss."""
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


def task_changes(before: Summary, after: Summary) -> list[TaskChange]:
    """The largest drop first."""
    old, new = ({result.task.id: result for result in each.tasks} for each in (before, after))
    changes = [TaskChange(task_id, old.get(task_id), new.get(task_id)) for task_id in new | old]
    return sorted(changes, key=lambda each: (each.change is None, each.change or 0))


def unfairness(before: Summary, after: Summary) -> list[str]:
    """What else differs, so that a change in the scores may not be the skill's doing."""
    old, new = before.plan, after.plan
    differences = [
        f"the {role} changed from {display_name(was or 'none')} to {display_name(now or 'none')}"
        for role, was, now in (("model", old.model, new.model), ("judge", old.judge, new.judge))
        if was != now
    ]
    if old.tasks != new.tasks:
        differences.append("the tasks changed")
    if old.scale != new.scale:
        differences.append("the scoring changed")
    if bool(old.agents) != bool(new.agents):
        differences.append("the runner changed")
    if old.max_tokens != new.max_tokens:
        differences.append("the token limit changed")
    if old.arms[Side.BASELINE].system != new.arms[Side.BASELINE].system:
        differences.append("the baseline changed")
    return differences
