"""The summary of a comparison, which every report and page shows."""

from dataclasses import dataclass, replace
from statistics import fmean

from django.utils.functional import cached_property

from evals.formats.skills.kinds import Kind
from evals.kinds.comparison.grades import Grade, grades_of
from evals.kinds.comparison.history import earlier_totals
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.reporting.activation import Activation
from evals.plans.results import GateResult
from evals.providers.registry import display_name
from evals.reports.summary import ScoredSummary
from evals.runners.clients.parts import InstalledPart
from judges.pairs import Activity, Side


@dataclass(frozen=True)
class Claims:
    """These say each result, and have places for `{candidate}` and `{baseline}`."""

    helps: str
    hurts: str
    no_effect: str
    too_close: str
    may_help: str
    may_hurt: str


_AGAINST_NO_SKILL = Claims(
    helps="{candidate} helps",
    hurts="{candidate} hurts",
    no_effect="{candidate} makes no real difference",
    too_close="Too close to call whether {candidate} helps",
    may_help="{candidate} may help",
    may_hurt="{candidate} may hurt",
)
AGAINST_A_SKILL = Claims(
    helps="{candidate} beats {baseline}",
    hurts="{candidate} is worse than {baseline}",
    no_effect="{candidate} is no different from {baseline}",
    too_close="Too close to call whether {candidate} beats {baseline}",
    may_help="{candidate} may be better than {baseline}",
    may_hurt="{candidate} may be worse than {baseline}",
)


class ComparisonSummary(ScoredSummary):
    @property
    def candidate_name(self) -> str:
        first = str(self.run.candidate) if self.run.baseline else self.run.skill_name
        name = " + ".join([first, *self.plan.arms[Side.CANDIDATE].skill_names[1:]])
        return f"{display_name(self.plan.model)} with {name}" if self.run.baseline_model else name

    @property
    def baseline_name(self) -> str:
        chained = self.plan.arms[Side.BASELINE].skill_names[1:]
        kind = self.run.candidate.identity.kind if self.run.candidate else Kind.SKILL
        name = " + ".join([str(self.run.baseline or f"no {kind}"), *chained])
        model = self.run.baseline_model
        return f"{display_name(model)} with {name}" if model else name

    @property
    def claims(self) -> Claims:
        return AGAINST_A_SKILL if self.run.has_a_rival else _AGAINST_NO_SKILL

    @property
    def is_against_a_rival(self) -> bool:
        return self.claims is not _AGAINST_NO_SKILL

    @cached_property
    def grades(self) -> dict[int, Grade]:
        """The graded tasks by their indices, each with its totals in earlier runs."""
        grades = grades_of(self.plan, self.scores)
        if not grades or self.rounds < self.run.rounds:
            return grades
        earlier = earlier_totals(self.run, self.plan.tasks)
        return {
            index: replace(grade, earlier_totals=earlier[grade.task.id])
            for index, grade in grades.items()
        }

    @cached_property
    def activation(self) -> Activation | None:
        return Activation.of(self.scores)

    @cached_property
    def reached_tasks(self) -> list[str] | None:
        """The tasks in which the arms parted, if an edit left any pair an exact tie."""
        if not any(each.is_exact_tie for each in self.scores.outcomes):
            return None
        return [each.task.id for each in self.scores.tasks if each.was_reached]

    @property
    def simulator(self) -> str | None:
        model = self.plan.models.get("simulator_model")
        return model and display_name(model)

    @cached_property
    def user_turns(self) -> dict[str, float] | None:
        """How often the user had to reply to each arm's answer, where a task has a user."""
        outcomes = [each for task in self.scores.tasks if task.task.user for each in task.outcomes]
        turns = {
            side.value: [each.activities.get(side, Activity()).user_turns for each in outcomes]
            for side in Side
        }
        return {side: fmean(each) for side, each in turns.items()} if outcomes else None

    @cached_property
    def uses_of_parts(self) -> dict[InstalledPart, int]:
        """In how many of the candidate's scored answers each part of its plugin was used."""
        parts = self.plan.watched_parts if isinstance(self.plan, ComparisonPlan) else ()
        activities = [
            each.activities.get(Side.CANDIDATE, Activity()) for each in self.scores.outcomes
        ]
        return {part: sum(str(part) in each.parts_used for each in activities) for part in parts}

    @cached_property
    def runner_names(self) -> dict[str, str]:
        """The runner of each task, by the task's id. A rematch asks for no answer, so has none."""
        runners = self.plan.runners if isinstance(self.plan, ComparisonPlan) else ()
        return {task_id: runner.name for runner in runners for task_id in runner.task_ids}

    @cached_property
    def mixes_runners(self) -> bool:
        return len(set(self.runner_names.values())) > 1

    @property
    def gate(self) -> GateResult:
        return self.plan.gate(self.scores)
