"""What every scorer offers. A scorer builds questions and reads replies, but makes no call."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from judges import scores
from judges.assertions import Check
from judges.pairs import Outcome, Side
from judges.questions import PLAIN, Question
from judges.scores import Scale
from judges.tasks import Task
from judges.values import Value


@dataclass(frozen=True)
class CheckedAnswer:
    text: str
    checks: tuple[Check, ...]
    # A report knows the answer by this, as in "the baseline". No judge ever sees it.
    label: str
    # A refusal, a blank or a cut-off answer is short for another reason than its style.
    is_whole: bool = True


class Scorer(Value):
    """A scorer is stored in its run's plan, so the run keeps its scale and its prompts."""

    name: str
    scale: Scale

    @property
    def judge(self) -> str | None:
        """The model that is asked, if any."""
        return None

    @property
    @abstractmethod
    def description(self) -> str:
        """A report says this of the run. `{judge}` stands for the judge's name."""

    @abstractmethod
    def outcome(
        self, task: Task, answers: Mapping[Side, CheckedAnswer], judgements: Mapping[Side, Any]
    ) -> Outcome:
        """Score a pair whose steps are all done."""

    @property
    def sides_judged_in_a_tie(self) -> tuple[Side, ...]:
        """An exact tie needs these judgements. The baseline's then stands for both."""
        return ()

    def exact_tie(
        self, task: Task, answers: Mapping[Side, CheckedAnswer], judgements: Mapping[Side, Any]
    ) -> Outcome:
        checks = {side: answers[side].checks for side in Side}
        capped = scores.capped(0, checks[Side.CANDIDATE], self.scale) if self.judge else 0
        outcome = Outcome(score=0, diff=capped, reasoning="", checks=checks)
        if judgements:
            outcome = self.outcome(task, answers, dict.fromkeys(Side, judgements[Side.BASELINE]))
        reasoning = "The model did not meet what was changed, so both versions share one answer."
        return outcome.model_copy(update={"is_exact_tie": True, "reasoning": reasoning})

    def setup(self) -> dict[str, object]:
        """Give what must be equal, besides the judge, for two runs to be like for like."""
        return {"name": self.name}

    def hashed_inputs(self) -> dict[str, object]:
        """Give what it adds to the hash of a run's inputs."""
        return {}


class JudgeScorer(Scorer):
    """This kind of scorer puts questions to a model."""

    judge_model: str
    prompt_variant: int = PLAIN

    # A reply is read into this, and stored as it.
    judgement_type: ClassVar[type[Value]]
    # A question shows this many answers, and calls them this.
    answer_names: ClassVar[tuple[str, ...]]
    # A tiny local model cannot give every kind of judgement.
    suits_local_models: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def create(cls, judge: str, *, has_work: bool = False, has_criteria: bool = False) -> Self:
        """Make the scorer of a new run, with today's scale and prompts.

        A run takes no prompt that only adds rules for what it lacks, and so keeps its history.
        """

    @property
    def judge(self) -> str:
        return self.judge_model

    def judged_sides(self, alone: Side | None) -> list[Side]:
        """Give a pair's judgements, each by the side that it is about or shows first.

        `alone` is the side to show first in a run that pays for one order only.
        """
        return list(Side)

    @abstractmethod
    def question(self, task: Task, first: str, second: str, skill_text: str) -> Question:
        """Build a judgement's question. It takes no arm's label, which keeps the judge blind."""

    @abstractmethod
    def read(self, task: Task, reply: str) -> Value:
        """Read a judgement, or raise UnusableReplyError to have it asked again."""

    @abstractmethod
    def expected_tokens(self, task: Task, answer_tokens: int) -> tuple[int, int]:
        """Estimate the tokens of answers that a question quotes, and those of its reply."""

    def setup(self) -> dict[str, object]:
        return super().setup() | {"prompts": self.prompt_variant}

    def hashed_inputs(self) -> dict[str, object]:
        inputs: dict[str, object] = {"judge": self.judge}
        if self.prompt_variant != PLAIN:
            inputs["judge_prompt_version"] = self.prompt_variant
        return inputs

    def _outcome_with_assertions(
        self, judged: float, answers: Mapping[Side, CheckedAnswer], **details: Any
    ) -> Outcome:
        baseline, candidate = answers[Side.BASELINE].checks, answers[Side.CANDIDATE].checks
        score = scores.with_assertions(judged, baseline, candidate, self.scale)
        return Outcome(
            score=score,
            diff=scores.capped(score, candidate, self.scale),
            judged=judged,
            checks={side: answers[side].checks for side in Side},
            **details,
        )
