"""What one pair's steps have stored: both answers with their checks, and the judgements."""

from dataclasses import dataclass
from functools import cached_property

from evals import documents
from evals.evidence.answer import Answer, Answered
from evals.models import Run, Step
from evals.models.texts import unpack
from evals.plans.results import PairResult, StepKind
from evals.reports.evidence.files import MadeFile, made_files
from judges import pairwise, rubric
from judges.assertions import Check
from judges.naming import with_names
from judges.pairs import Side
from judges.tasks import Dimension
from judges.values import Value


@dataclass(frozen=True)
class StepEvidence:
    run: Run
    pair: PairResult
    side: Side
    # A pair that has not been laid out yet has no steps.
    step: Step | None

    @property
    def label(self) -> str:
        return self.run.scored_plan.label_of(self.side)

    @property
    def error(self) -> str:
        return self.step.error if self.step else ""

    @property
    def is_pruned(self) -> bool:
        return self.step is not None and self.step.state == Step.State.DONE and not self.step.result

    def _result(self, shape: type[documents.Stored]) -> documents.Stored | None:
        if self.step and self.step.result:
            return documents.load(shape, unpack(self.step.result))
        return None


class ArmEvidence(StepEvidence):
    @property
    def skill(self) -> str:
        """The name of the skill that the arm was given, if the run asked for its answer."""
        if self.run.scored_plan.first_request(self.pair.task, self.side) is None:
            return ""
        if self.run.scored_plan.tries_an_edit:
            return str(self.run.candidate) if self.side is Side.BASELINE else "the edit"
        if self.side is Side.BASELINE:
            return self.run.baseline_name
        return str(self.run.candidate or "no skill")

    @property
    def answer(self) -> Answer | None:
        return self._answered.answer if self._answered else None

    @property
    def checks(self) -> tuple[Check, ...]:
        """The pair's outcome keeps these through pruning, without their detail."""
        if self._answered:
            return self._answered.checks
        return self.pair.outcome.checks[self.side] if self.pair.outcome else ()

    @cached_property
    def files(self) -> list[MadeFile]:
        return made_files(self.answer) if self.answer else []

    @cached_property
    def _answered(self) -> Answered | None:
        return self._result(Answered)


class JudgementEvidence(StepEvidence):
    """Its side is the one that was graded, or that the judge saw first."""

    @cached_property
    def judgement(self) -> Value | None:
        return self._result(self.run.scored_plan.judge_scorer.judgement_type)

    @property
    def winner(self) -> Side | None:
        """The judge knew the arms only as A and B."""
        assert isinstance(self.judgement, pairwise.Judgement)
        return {"A": self.side, "B": self.side.other}.get(self.judgement.winner)

    @property
    def reason(self) -> str:
        assert isinstance(self.judgement, pairwise.Judgement)
        other = self.run.scored_plan.label_of(self.side.other)
        return with_names(self.judgement.rationale, self.label, other)

    @property
    def label_of_winner(self) -> str:
        return self.run.scored_plan.label_of(self.winner) if self.winner else ""

    @property
    def marks(self) -> list[tuple[Dimension, rubric.Mark]]:
        assert isinstance(self.judgement, rubric.Grading)
        dimensions = rubric.rubric_of(self.pair.task).dimensions
        return list(zip(dimensions, self.judgement.dimensions, strict=True))


@dataclass(frozen=True)
class PairEvidence:
    run: Run
    pair: PairResult
    arms: dict[Side, ArmEvidence]
    judgements: list[JudgementEvidence]

    @classmethod
    def read(cls, run: Run, pair: PairResult) -> "PairEvidence":
        stored = run.steps.filter(pair=pair.id).order_by("side") if pair.id else ()
        steps = {(step.kind, Side(step.side)): step for step in stored}
        arms = {
            side: ArmEvidence(run, pair, side, steps.get((StepKind.ANSWER, side))) for side in Side
        }
        judgements = [
            JudgementEvidence(run, pair, side, step)
            for (kind, side), step in steps.items()
            # An exact tie needs no judgement.
            if kind == StepKind.JUDGEMENT
            and not (pair.outcome and step.state == Step.State.SKIPPED)
        ]
        return cls(run, pair, arms, judgements)

    @property
    def steps(self) -> list[StepEvidence]:
        return [*self.arms.values(), *self.judgements]

    @property
    def is_pruned(self) -> bool:
        return any(step.is_pruned for step in self.steps)
