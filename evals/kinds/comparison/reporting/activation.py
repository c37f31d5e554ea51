"""A real client may never load a skill. Those pairs count all the same, as that is its effect."""

from typing import NamedTuple, Self

from evals.numbers import counted
from evals.plans.blind_spots import named
from evals.plans.scores import Scores
from judges.pairs import Outcome, Side


class Activation(NamedTuple):
    loaded: int
    answers: int
    # On these tasks, at least one of the candidate's answers went without its skill.
    missed_tasks: tuple[str, ...]

    @classmethod
    def of(cls, scores: Scores) -> Self | None:
        """Give None where the runner leaves a model no choice."""
        by_task = {
            task.task.id: [each for o in task.outcomes if (each := _loaded(o)) is not None]
            for task in scores.tasks
            # A task may be there to show that the skill stays out of other work.
            if task.task.assertions.loads_skill is not False
        }
        loads = [each for own in by_task.values() for each in own]
        missed = tuple(task_id for task_id, own in by_task.items() if not all(own))
        return cls(sum(loads), len(loads), missed) if loads else None

    def __str__(self) -> str:
        return f"{self.loaded:,} of {counted(self.answers, 'answer')}"

    @property
    def is_mostly_missed(self) -> bool:
        return 2 * self.loaded < self.answers

    def remark(self, *, helps: bool) -> str:
        """Tell a skill that was not loaded from one that was, and did not help."""
        if not self.loaded:
            return (
                "The client never loaded the skill, so this says nothing of its instructions. "
                "Mend its name and description."
            )
        if not self.missed_tasks:
            every_time = "The client loaded the skill every time, so no missed load explains this."
            return "" if helps else every_time
        return (
            f"The client did not always load the skill for {named(self.missed_tasks)}. Those pairs "
            "count too. If it should have, mend the skill's name and description."
        )


def _loaded(outcome: Outcome) -> bool | None:
    activity = outcome.activities.get(Side.CANDIDATE)
    return activity.loaded_the_skill if activity else None
