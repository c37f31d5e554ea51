"""Which skills a model loaded for each query of a trigger check."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from evals.models import Step
from evals.plans.plan import Side
from evals.reports.summary import Summary
from evals.runners.triggering import Choice
from judges.rates import Rate, rate


@dataclass(frozen=True)
class QueryResult:
    text: str
    skill: str
    # The skill that should take it, or "" for any other.
    owner: str
    is_from_own_set: bool
    # Of the repeats that had no error: with this description, and with the one before.
    now: list[Choice]
    before: list[Choice]
    errors: list[str]

    @property
    def should_trigger(self) -> bool:
        return self.owner == self.skill

    @property
    def triggers(self) -> list[bool]:
        return [self.skill in choice.loaded for choice in self.now]

    @property
    def triggered_before(self) -> list[bool]:
        return [self.skill in choice.loaded for choice in self.before]

    @property
    def is_wrong(self) -> bool:
        return any(triggered != self.should_trigger for triggered in self.triggers)

    @property
    def taken_by(self) -> Counter[str]:
        missed = (choice for choice in self.now if self.skill not in choice.loaded)
        return Counter(name for choice in missed for name in choice.loaded)

    @property
    def change(self) -> int:
        """1 if most repeats now load the skill and most did not before, -1 for the reverse."""
        if not (self.now and self.before):
            return 0
        mostly_now, mostly_before = (
            2 * sum(each) > len(each) for each in (self.triggers, self.triggered_before)
        )
        return mostly_now - mostly_before


@dataclass(frozen=True)
class TriggerResults:
    summary: Summary

    @cached_property
    def queries(self) -> list[QueryResult]:
        plan = self.summary.plan
        assert plan.offer is not None
        chosen: dict[tuple[int, str], list[Choice]] = defaultdict(list)
        done = self.summary.run.steps.filter(state=Step.State.DONE, pair__unscored_reason="")
        for index, side, result in done.values_list("pair__task_index", "side", "result"):
            chosen[index, side].append(Choice.model_validate(result))
        return [
            QueryResult(
                text=task.task.prompt,
                skill=plan.subject,
                owner=plan.offer.owners[task.index],
                is_from_own_set=task.index < plan.offer.own_queries,
                now=chosen[task.index, Side.CANDIDATE],
                before=chosen[task.index, Side.BASELINE],
                errors=[pair.unscored_reason for pair in task.unscored],
            )
            for task in self.summary.tasks
        ]

    def own(self, should_trigger: bool) -> list[QueryResult]:
        return [q for q in self.queries if q.is_from_own_set and q.should_trigger == should_trigger]

    @property
    def recall(self) -> Rate | None:
        return rate(query.triggers for query in self.own(True))

    @property
    def false_triggers(self) -> Rate | None:
        return rate(query.triggers for query in self.own(False))

    @property
    def precision(self) -> float | None:
        right, wrong = (sum(sum(q.triggers) for q in self.own(wanted)) for wanted in (True, False))
        return right / (right + wrong) if right + wrong else None

    def rate_before(self, should_trigger: bool) -> Rate | None:
        return rate(query.triggered_before for query in self.own(should_trigger))
