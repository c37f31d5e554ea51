"""The plan of a rematch. Each old answer is the baseline, and each new one the candidate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evals.evidence.answer import Answer, Answered
from evals.numbers import counted
from evals.plans.fixed_answers import FixedAnswersPlan
from evals.plans.options import JUDGE_TUNING, Options
from evals.plans.plan import StepContext
from evals.plans.results import StepResult
from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import TaskResult
from judges.assertions import Check
from judges.methods import LATEST_METHOD
from judges.pairs import Side
from judges.scorers.assertions_alone import AssertionsScorer
from judges.scorers.interface import Scorer
from judges.scorers.pairwise import PairwiseScorer
from judges.verdicts import Assessment


class RematchPlan(FixedAnswersPlan):
    # The answers keep the checks that they got, as hidden tests cannot be run on them again.
    fixed_checks: tuple[dict[Side, tuple[Check, ...]], ...] = ()

    kind = "rematch"

    def answer(self, step: StepContext) -> Answered:
        answered = super().answer(step)
        if not self.fixed_checks:
            return answered
        return Answered(
            answer=answered.answer, checks=self.fixed_checks[step.task_index][step.side]
        )

    def label_of(self, side: Side) -> str:
        return "the new answer" if side is Side.CANDIDATE else "the old answer"

    def assess(self, tasks: Sequence[TaskResult], rounds: int) -> Assessment:
        # A task is listed once for each round, which would pass for more tasks.
        return replace(super().assess(tasks, rounds), effect_on_similar_tasks=None)


def rematch_plan(
    original: ScoredPlan,
    side: Side,
    old: Iterable[StepResult[Answered]],
    new: Iterable[StepResult[Answered]],
) -> RematchPlan:
    """Set one side's answers in two samples of the same plan against each other."""
    old_answers, new_answers = _by_pair(old, side), _by_pair(new, side)
    tasks, pairs = [], []
    for key in sorted(old_answers.keys() & new_answers.keys()):
        task_index, round_number = key
        task = original.tasks[task_index]
        tasks.append(task.model_copy(update={"id": f"{task.id} ({round_number})"}))
        pairs.append({Side.BASELINE: old_answers[key], Side.CANDIDATE: new_answers[key]})
    answers = [{side: _as_judged(each.answer) for side, each in pair.items()} for pair in pairs]
    return RematchPlan(
        subject=original.subject,
        options=Options.read(original.options.model_dump(include={"concurrency", *JUDGE_TUNING})),
        model=original.model,
        max_tokens=original.max_tokens,
        tasks=tuple(tasks),
        fixed_answers=tuple(answers),
        fixed_checks=tuple({side: each.checks for side, each in pair.items()} for pair in pairs),
        scorer=_scorer(original, [answer for pair in answers for answer in pair.values()]),
        method_version=LATEST_METHOD,
        notes=(
            f"These are the answers {'with' if side is Side.CANDIDATE else 'without'} the skill. "
            f"The suite has {counted(len(original.tasks), 'task')}, listed once for each round.",
        ),
    )


def _scorer(original: ScoredPlan, answers: Sequence[Answer]) -> Scorer:
    if not original.judge:
        return AssertionsScorer.create()
    return PairwiseScorer.create(
        original.judge,
        has_work=any(answer.actions is not None for answer in answers),
        has_criteria=any(task.rubric for task in original.tasks),
    )


def _as_judged(answer: Answer) -> Answer:
    return answer.model_copy(update={"transcript": (), "changes": ()})


def _by_pair(
    results: Iterable[StepResult[Answered]], side: Side
) -> dict[tuple[int, int], Answered]:
    return {(each.task_index, each.round): each.value for each in results if each.side is side}
