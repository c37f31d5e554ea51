"""The writer is shown the tasks on which the skill did least well against no skill."""

from collections.abc import Iterator

from evals.engine.storage.records import StoredPair
from evals.evidence.answer import Answered
from evals.kinds.comparison.reporting.failures import failed_checks_with_output
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.plans.results import StepKind
from evals.plans.scores import TaskResult
from judges.pairs import Side
from judges.questions import task_blocks

MOST_TASKS = 10
# A skill that wins everywhere is still shown where it won least.
FEWEST_TASKS = 3
LONGEST_TEXT = 3000

_LABELS = {Side.CANDIDATE: "answer-with-the-skill", Side.BASELINE: "answer-without-the-skill"}

_PROVEN = {
    "worse": "It is proven to do worse on this task.",
    "better": "It is proven to do better on this task.",
    "undecided": "So few pairs may fall that way by chance.",
}

Block = tuple[str, str]


def weak_spots(summary: ComparisonSummary) -> list[Block]:
    missed = summary.activation.missed_tasks if summary.activation else ()

    def is_weak(result: TaskResult) -> bool:
        has_a_fault = result.assertion_failures or result.task.id in missed
        return result.tally.won < result.tally.pairs or bool(has_a_fault)

    scored = sorted(summary.scores.scored_tasks, key=lambda each: (not is_weak(each), each.effect))
    count = min(max(sum(map(is_weak, scored)), FEWEST_TASKS), MOST_TASKS)
    return [
        (f"task-{number}-{label}", _shortened(text))
        for number, result in enumerate(scored[:count], start=1)
        for label, text in _blocks(result, was_missed=result.task.id in missed)
    ]


def _blocks(result: TaskResult, *, was_missed: bool) -> Iterator[Block]:
    scored = ((pair, pair.outcome) for pair in result.pairs if pair.outcome)
    pair, outcome = min(scored, key=lambda each: each[1].score)
    assert pair.id is not None
    yield from task_blocks(result.task)
    answers = StoredPair(pair.id).results(StepKind.ANSWER, Answered)
    yield from ((_LABELS[side], each.answer.judged_text) for side, each in answers.items())
    findings = [
        f"Against no skill, it {result.tally} pairs. {_PROVEN[result.direction]}",
        *(["The client did not always load the skill for this task."] if was_missed else []),
        outcome.reasoning,
        *result.misses,
        *(f"{each.requirement}:\n{each.output}" for each in failed_checks_with_output(result)),
    ]
    yield "result", "\n".join(findings)


def _shortened(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[:half]}\n[…]\n{text[-half:]}"
