"""Reads a `calibration:` file as labelled pairs, for checking a judge."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, Findings, InputError
from evals.formats.suites.task_list import entries
from evals.formats.syntax.document import keys_of
from evals.formats.syntax.fields import Entry, Name, Words
from evals.formats.syntax.lone_file import parse_lone_file
from judges.calibration import LabelledPair
from judges.tasks import Task, Turn
from judges.values import Text

_SIGNS = {"a": -1, "b": 1, "tie": 0}
Winner = Annotated[Literal["a", "b", "tie"], BeforeValidator(lambda raw: str(raw).strip().lower())]


class _PairEntry(Entry):
    id: Name
    task: Words
    context: Text = ""
    first: Text = Field(alias="outputA")
    second: Text = Field(alias="outputB")
    winner: Winner = Field(alias="expectedWinner")


def is_calibration(bundle: Bundle) -> bool:
    if not any(b"calibration" in data for data in bundle.files.values()):
        return False
    try:
        return "calibration" in parse_lone_file(bundle, Findings()).keys_at(())
    except InputError:
        return False


def read_calibration(bundle: Bundle) -> tuple[list[LabelledPair], tuple[Finding, ...]]:
    findings = Findings()
    document = parse_lone_file(bundle, findings)
    pairs = []
    for place, subject in entries(document, "calibration", "pair"):
        keys = keys_of(_PairEntry)
        document.check_keys(place, keys, subject, vital=keys)
        if entry := document.read(_PairEntry, place, subject):
            turns = (Turn(role="user", content=entry.task),)
            task = Task(id=entry.id, turns=turns, context=entry.context)
            expected = _SIGNS[entry.winner]
            pairs.append(
                LabelledPair(task=task, first=entry.first, second=entry.second, expected=expected)
            )
    return pairs, findings.settle()
