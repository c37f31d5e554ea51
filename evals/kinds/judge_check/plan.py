"""The plan of a judge check. The first answer of a pair is its baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evals.evidence.answer import Answer
from evals.plans.fixed_answers import FixedAnswersPlan
from evals.plans.model_defaults import judging_model
from evals.plans.options import OptionError, Options
from evals.plans.results import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    RunRecords,
    RunResult,
    has_enough_results,
)
from evals.plans.work import RunRequest
from judges.calibration import LabelledPair, is_too_often_unusable
from judges.methods import LATEST_METHOD
from judges.pairs import Side
from judges.scorers.pairwise import PairwiseScorer

USUAL_REPEATS = 10


class JudgeCheckPlan(FixedAnswersPlan):
    # For each pair, this is the sign that its score should have.
    expected_signs: tuple[int, ...]

    kind = "judge-check"

    def label_of(self, side: Side) -> str:
        return "outputB" if side is Side.CANDIDATE else "outputA"

    def result(self, records: RunRecords) -> RunResult:
        if is_too_often_unusable(records.unusable_replies()):
            exit_code = GATE_FAILED
        else:
            exit_code = PASSED if has_enough_results(records.pairs) else NO_VERDICT
        return replace(super().result(records), exit_code=exit_code)

    def own_inputs(self) -> Mapping[str, object]:
        return {**super().own_inputs(), "expected_signs": self.expected_signs}


def judge_check_request(pairs: Sequence[LabelledPair], labels: str, options: Options) -> RunRequest:
    """Plan a judge check.

    It is always sampled anew, because only usable replies are reused, which would flatter the
    judge.
    """
    judge, _ = judging_model(options)
    if judge is None:
        raise OptionError("judge_provider", "Name a judge to check.")
    answers = tuple(
        {
            Side.BASELINE: Answer(text=pair.first, stop="finished"),
            Side.CANDIDATE: Answer(text=pair.second, stop="finished"),
        }
        for pair in pairs
    )
    plan = JudgeCheckPlan(
        options=options.with_default_rounds(USUAL_REPEATS).changed(fresh=True, judge_orders="both"),
        model=judge,
        tasks=tuple(pair.task for pair in pairs),
        fixed_answers=answers,
        expected_signs=tuple(pair.expected for pair in pairs),
        scorer=PairwiseScorer.create(judge),
        method_version=LATEST_METHOD,
        notes=(f"The labels: {labels}.",),
    )
    return RunRequest(plan)
