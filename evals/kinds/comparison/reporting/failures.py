"""Explains a task that went wrong to somebody who has only the report."""

import shlex

from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.plans.scores import TaskResult
from evals.reports.report import FailedCheck
from judges.pairs import Side

MOST_CHECKS_OF_A_TASK = 5
LONGEST_NAME = 300
OPENING_LINES = 2
LINES_OF_OUTPUT = 20
LONGEST_OUTPUT = 1500


def fails_as_a_test(summary: ComparisonSummary, result: TaskResult) -> bool:
    """A task fails on what is proven of it, or on a fact: a failed check, or a missed pass mark."""
    grade = summary.grades.get(result.index)
    if grade and grade.is_binding:
        return not grade.passed or result.direction == "worse"
    return result.direction == "worse" or bool(result.misses and result.leaning == "hurt")


def went_wrong(summary: ComparisonSummary, result: TaskResult) -> bool:
    return result.status == "unscored" or bool(result.misses) or fails_as_a_test(summary, result)


def show_command(summary: ComparisonSummary, result: TaskResult) -> str:
    task_id = result.task.id
    # An id that begins with a hyphen would be taken for a flag.
    end_of_flags = ["--"] if task_id.startswith("-") else []
    return shlex.join(["skilleval", "show", summary.run.id, *end_of_flags, task_id])


def failed_checks_with_output(result: TaskResult) -> list[FailedCheck]:
    """Give each of the candidate's once, from its worst pair, and the longest output first."""
    outcomes = [pair.outcome for pair in (*result.pairs, *result.extra_pairs) if pair.outcome]
    outputs: dict[str, str] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.score):
        for check in outcome.checks[Side.CANDIDATE]:
            if check.counts and not check.passed and check.detail.strip():
                outputs.setdefault(check.requirement, check.detail)
    longest_first = sorted(outputs, key=lambda requirement: -len(outputs[requirement]))
    return [
        FailedCheck(_one_line(result.task.id), _one_line(each), _end_of(outputs[each]))
        for each in longest_first[:MOST_CHECKS_OF_A_TASK]
    ]


def _one_line(text: str) -> str:
    return _cut(" ".join(text.split()))


def _cut(line: str) -> str:
    return line if len(line) <= LONGEST_NAME else f"{line[:LONGEST_NAME]}…"


def _end_of(output: str) -> str:
    """A test runner sums up at the end. Our first lines say how it ended, and what was undone."""
    lines = output.strip("\n").splitlines()
    end = "\n".join(lines)[-LONGEST_OUTPUT:].splitlines()[-LINES_OF_OUTPUT:]
    opening = lines[: min(OPENING_LINES, len(lines) - len(end))]
    gap = [] if [*opening, *end] == lines else ["…"]
    return "\n".join([*map(_cut, opening), *gap, *end])
