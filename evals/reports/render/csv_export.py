"""This module exports a run as CSV, with one row for each pair."""

import csv
import io
import re

from evals.engine.storage.records import StoredRun
from evals.evidence.answer import Answered
from evals.models import Run
from evals.plans.results import PairResult
from judges.pairs import Side

COLUMNS = (
    "task",
    "round",
    "status",
    "score",
    "diff",
    "reason",
    "prompt",
    "baseline_answer",
    "candidate_answer",
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def as_csv(run: Run) -> bytes:
    """Give the CSV with a BOM, without which Excel takes UTF-8 for something else."""
    records = StoredRun(run)
    answers = {
        (each.task_index, each.round, each.side): each.value.answer.judged_text
        for each in records.answers(Answered)
    }
    page = io.StringIO()
    writer = csv.writer(page, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for pair in sorted([*records.pairs, *records.extra_pairs], key=lambda pair: pair.task_index):
        texts = [answers.get((pair.task_index, pair.round, side), "") for side in Side]
        cells = [pair.task.id, pair.round, *_result(pair, run.rounds), pair.task.prompt, *texts]
        writer.writerow(map(_inert, cells))
    return page.getvalue().encode("utf-8-sig")


def _result(pair: PairResult, rounds: int) -> list[object]:
    if outcome := pair.outcome:
        status = "extra" if pair.round > rounds else "scored"
        return [status, outcome.score, outcome.diff, outcome.reasoning]
    return ["unscored" if pair.unscored_reason else "pending", "", "", pair.unscored_reason]


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
