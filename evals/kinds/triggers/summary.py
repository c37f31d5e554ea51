"""The summary of a trigger check says which skills the model loaded for each query."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.utils.functional import cached_property

from evals.engine.storage.records import StoredRun
from evals.kinds.triggers.plan import TriggersPlan
from evals.kinds.triggers.steps import Choice
from evals.plans.results import GateResult
from evals.reports.summary import Summary
from judges.pairs import Side
from judges.rates import Rate, rate
from judges.verdicts import Verdict


@dataclass(frozen=True)
class QueryResult:
    text: str
    skill: str
    # This names the skill that should take the query, or is "" if any other skill may.
    owner: str
    is_from_own_set: bool
    # These are the repeats without an error, with this description and with the one before.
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
        """It is 1 if most repeats load the skill now and did not before, and -1 in reverse."""
        if not (self.now and self.before):
            return 0
        mostly_now = 2 * sum(self.triggers) > len(self.triggers)
        mostly_before = 2 * sum(self.triggered_before) > len(self.triggered_before)
        return mostly_now - mostly_before


class TriggersSummary(Summary):
    @property
    def plan(self) -> TriggersPlan:
        return self.run.plan_as(TriggersPlan)

    @cached_property
    def queries(self) -> list[QueryResult]:
        failed = {(pair.task_index, pair.round) for pair in self.unscored}
        chosen: dict[tuple[int, Side], list[Choice]] = defaultdict(list)
        for each in StoredRun(self.run).answers(Choice):
            if (each.task_index, each.round) not in failed:
                chosen[each.task_index, each.side].append(each.value)
        errors = defaultdict(list)
        for pair in self.unscored:
            errors[pair.task_index].append(pair.unscored_reason)
        return [
            QueryResult(
                text=task.prompt,
                skill=self.plan.subject,
                owner=self.plan.owners[index],
                is_from_own_set=index < self.plan.own_queries,
                now=chosen[index, Side.CANDIDATE],
                before=chosen[index, Side.BASELINE],
                errors=errors[index],
            )
            for index, task in enumerate(self.plan.tasks)
        ]

    @property
    def has_lost_recall(self) -> bool:
        return self.run.verdict == Verdict.HURTS

    @property
    def gate(self) -> GateResult:
        if not self.is_complete:
            return GateResult(self.plan.options.strict, ["the run is incomplete"])
        return self.plan.gate(self.has_lost_recall, self.blind_spots)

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
        right = sum(sum(query.triggers) for query in self.own(should_trigger=True))
        wrong = sum(sum(query.triggers) for query in self.own(should_trigger=False))
        return right / (right + wrong) if right + wrong else None

    def rate_before(self, should_trigger: bool) -> Rate | None:
        return rate(query.triggered_before for query in self.own(should_trigger))
