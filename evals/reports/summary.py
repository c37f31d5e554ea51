"""A summary is the one reading of a run that its reports and pages share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from django.utils.functional import cached_property

from evals.engine.steps.abilities import sandbox_blind_spots
from evals.engine.storage.records import StoredRun
from evals.models import Run
from evals.plans.blind_spots import BlindSpot
from evals.plans.fixed_answers import FixedAnswersPlan
from evals.plans.plan import Plan
from evals.plans.results import NO_VERDICT, PairResult, ServedModels, has_enough_results
from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import Scores
from evals.reports.usage import JUDGE, SIMULATOR, Metered, UsageTotals, metered, total
from judges.pairs import Side
from judges.verdicts import Verdict


@dataclass(frozen=True)
class Summary:
    """The figures that a run of any kind has."""

    run: Run
    pairs: list[PairResult]
    metered: list[Metered]
    rounds: int
    extra_pairs: Sequence[PairResult] = ()

    # Reports use this noun for one pair of the run.
    pair_noun: ClassVar[str] = "repeat"

    @classmethod
    def of(cls, run: Run) -> Self:
        records = StoredRun(run)
        return cls(run, records.pairs, metered(run), run.rounds, records.extra_pairs)

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def is_final(self) -> bool:
        return self.run.status == Run.Status.DONE

    @property
    def is_complete(self) -> bool:
        return self.is_final and has_enough_results(self.pairs)

    @property
    def exit_code(self) -> int:
        """The exit code that the engine decided on, which no later reading changes."""
        return NO_VERDICT if self.run.exit_code is None else self.run.exit_code

    @property
    def unscored(self) -> list[PairResult]:
        failed = (pair for pair in self.pairs if pair.unscored_reason)
        return sorted(failed, key=lambda pair: pair.task_index)

    @property
    def asks_for_answers(self) -> bool:
        return not isinstance(self.plan, FixedAnswersPlan)

    @cached_property
    def usage(self) -> dict[str, UsageTotals]:
        return {
            party: total(each.use for each in self.metered if each.party == party)
            for party in (*map(str, Side), JUDGE, SIMULATOR)
        }

    @cached_property
    def served_models(self) -> ServedModels:
        """Finding the models reads every call, so an active run lists none."""
        return StoredRun(self.run).served_models() if self.is_final else ServedModels()

    @property
    def total_use(self) -> UsageTotals:
        return total(self.usage.values())

    def use_in_rounds(self, *parties: str) -> UsageTotals:
        """Give what these parties used without the extra pairs, which favour some tasks."""
        return total(
            each.use for each in self.metered if each.party in parties and each.round <= self.rounds
        )

    @property
    def blind_spots(self) -> Sequence[BlindSpot]:
        if self.is_final:
            return self.run.blind_spots
        unseen = sandbox_blind_spots(self.plan, is_for_the_server=self.run.owner == Run.SERVER)
        return [*self.plan.foreseen_blind_spots(), *unseen]


class ScoredSummary(Summary):
    pair_noun = "pair"

    @property
    def plan(self) -> ScoredPlan:
        return self.run.scored_plan

    @cached_property
    def scores(self) -> Scores:
        """The scores, with the verdict and interval that the run ended on, once it has ended."""
        scores = self.plan.scores(self.pairs, self.rounds, self.extra_pairs)
        found = scores.assessment
        if not self.is_final:
            # A run that has not ended claims nothing, however its first pairs look.
            found = replace(found, verdict=Verdict.INCOMPLETE)
        elif self.rounds == self.run.rounds:
            found = replace(found, verdict=Verdict(self.run.verdict), effect=self.run.effect)
            scores = scores.with_findings(self.blind_spots, self.run.broken_tasks)
        return replace(scores, assessment=found)

    @property
    def verdict(self) -> Verdict:
        return self.scores.verdict

    def of_round(self, number: int) -> Self:
        return replace(
            self,
            pairs=[pair for pair in self.pairs if pair.round == number],
            metered=[each for each in self.metered if each.round == number],
            rounds=1,
            extra_pairs=(),
        )
