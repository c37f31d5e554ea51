"""The one reading of a run that every report and page shows."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from evals.engine.concluding import OF_ALIKE_ARMS
from evals.models import Outcome, Pair, Run
from evals.plans.plan import Kind, Plan, Side
from evals.reports.earlier import earlier_totals
from evals.reports.grades import Grade
from evals.reports.tasks import Standing, TaskResult, exact
from evals.reports.usage import JUDGE, Metered, UsageTotals, metered, total
from judges import scores
from judges.verdicts import Assessment, Verdict, assess, is_incomplete

_WORST_FIRST: list[Standing] = ["hurt", "unscored", "improved", "neutral", "pending"]


@dataclass(frozen=True)
class Summary:
    run: Run
    pairs: list[Pair]
    metered: list[Metered]
    rounds: int

    @classmethod
    def of(cls, run: Run) -> "Summary":
        return cls(run, list(run.pairs.order_by("round")), metered(run), run.rounds)

    def of_round(self, number: int) -> "Summary":
        return replace(
            self,
            pairs=[pair for pair in self.pairs if pair.round == number],
            metered=[each for each in self.metered if each.round == number],
            rounds=1,
        )

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def is_final(self) -> bool:
        return self.run.status == Run.Status.DONE

    @property
    def is_complete(self) -> bool:
        unscored = len(self.unscored)
        return self.is_final and not is_incomplete(len(self.pairs) - unscored, unscored)

    @property
    def candidate_name(self) -> str:
        if self.plan.kind is Kind.REMATCH:
            return "The new sample"
        first = str(self.run.candidate) if self.run.baseline else self.run.skill_name
        return " + ".join([first, *self.plan.arms[Side.CANDIDATE].skill_names[1:]])

    @property
    def baseline_name(self) -> str:
        if self.plan.kind is Kind.REMATCH:
            return "the old one"
        chained = self.plan.arms[Side.BASELINE].skill_names[1:]
        return " + ".join([str(self.run.baseline or "no skill"), *chained])

    @cached_property
    def tasks(self) -> list[TaskResult]:
        by_task = defaultdict(list)
        for pair in self.pairs:
            by_task[pair.task_index].append(pair)
        return [
            TaskResult(index, task, by_task[index], self.rounds, self.plan.scale)
            for index, task in enumerate(self.plan.tasks)
            if self.rounds
        ]

    @cached_property
    def grades(self) -> dict[int, Grade]:
        """Of the graded tasks that have a score, by index."""
        if not self.plan.is_graded:
            return {}
        is_whole = self.rounds == self.run.rounds
        earlier = earlier_totals(self.run, self.plan.tasks) if is_whole else {}
        return {
            each.index: Grade(each, bool(self.run.baseline_id), earlier.get(each.task.id, []))
            for each in self.scored_tasks
        }

    @property
    def tasks_worst_first(self) -> list[TaskResult]:
        return sorted(self.tasks, key=lambda t: (_WORST_FIRST.index(t.standing), -abs(t.diff or 0)))

    @cached_property
    def counts(self) -> dict[Standing, int]:
        standings = [task.standing for task in self.tasks]
        return {standing: standings.count(standing) for standing in _WORST_FIRST}

    @property
    def scored_tasks(self) -> list[TaskResult]:
        return [task for task in self.tasks if task.diff is not None]

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for task in self.tasks for outcome in task.outcomes]

    @property
    def unscored(self) -> list[Pair]:
        return [pair for task in self.tasks for pair in task.unscored]

    @cached_property
    def assessment(self) -> Assessment:
        if self.plan.arms_are_alike:
            return OF_ALIKE_ARMS
        by_task = ([outcome.score for outcome in task.outcomes] for task in self.tasks)
        found = assess(by_task, len(self.unscored), self.plan.scale, self.rounds)
        # A rematch lists a task once for each round, which would pass for more tasks.
        is_rematch = self.plan.kind is Kind.REMATCH
        return replace(found, effect_on_similar_tasks=None) if is_rematch else found

    @property
    def verdict(self) -> Verdict:
        """A run that has not ended claims nothing, however its first pairs look."""
        return self.assessment.verdict if self.is_final else Verdict.INCOMPLETE

    @property
    def avg_diff(self) -> float | None:
        diffs = [task.diff for task in self.tasks if task.diff is not None]
        return exact(fmean(diffs)) if diffs else None

    @property
    def confidence(self) -> scores.Confidence:
        diffs = [outcome.diff for outcome in self.outcomes]
        return scores.confidence(diffs, self.rounds, self.plan.scale)

    @cached_property
    def usage(self) -> dict[str, UsageTotals]:
        return {
            party: total(each.use for each in self.metered if each.party == party)
            for party in (*map(str, Side), JUDGE)
        }

    @property
    def total_use(self) -> UsageTotals:
        return total(self.usage.values())

    def cut_off(self, side: Side) -> int:
        return sum(side in outcome.cut_off for outcome in self.outcomes)
