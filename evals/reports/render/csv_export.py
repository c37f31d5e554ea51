"""A run as CSV: one row for each pair."""

import csv
import io
import re

from evals.engine.results import Answered
from evals.models import Run, Step
from evals.plans.plan import Side

COLUMNS = (
    *("task", "round", "status", "score", "diff", "reason"),
    *("prompt", "baseline_answer", "candidate_answer"),
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def as_csv(run: Run) -> bytes:
    """With a BOM, without which Excel takes UTF-8 for something else."""
    steps = run.steps.filter(kind=Step.Kind.ANSWER, state=Step.State.DONE)
    answers = {
        (pair_id, side): Answered.model_validate(result).answer.judged_text
        for pair_id, side, result in steps.values_list("pair_id", "side", "result").iterator()
    }
    page = io.StringIO()
    writer = csv.writer(page, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for pair in run.pairs.order_by("task_index", "round"):
        if outcome := pair.outcome:
            result = ["scored", outcome.score, outcome.diff, outcome.reasoning]
        else:
            result = [
                "unscored" if pair.unscored_reason else "pending",
                "",
                "",
                pair.unscored_reason,
            ]
        texts = [pair.task.prompt, *(answers.get((pair.pk, side), "") for side in Side)]
        writer.writerow(map(_inert, [pair.task.id, pair.round, *result, *texts]))
    return page.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
