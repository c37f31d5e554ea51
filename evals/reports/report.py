"""A report is what every renderer takes, whatever kind of run or batch it is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from evals.plans.blind_spots import BlindSpot
from evals.plans.results import GATE_FAILED, NO_VERDICT, PASSED
from evals.reports.breakdown import Breakdown, Unscored
from judges.verdicts import Verdict

Tone = Literal["", "good", "bad", "warn"]

Result = Literal["passed", "failure", "error", "skipped"]
RESULTS: dict[int, Result] = {PASSED: "passed", GATE_FAILED: "failure", NO_VERDICT: "error"}


SEE_THE_EVIDENCE = "To see the evidence:"
TONES: dict[str, Tone] = {
    Verdict.HELPS: "good",
    Verdict.HURTS: "bad",
    Verdict.INCOMPLETE: "warn",
    "better": "good",
    "worse": "bad",
    "broken": "bad",
    "unscored": "warn",
}


@dataclass(frozen=True)
class Column:
    name: str
    # Quoted cells hold a user's or a model's words.
    kind: Literal["words", "number", "quoted"] = "words"


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    tone: Tone = ""
    # A page links the row to this run and task, as its evidence.
    run_id: str = ""
    task_index: int | None = None
    # In a grid, each cell has a run of its own.
    cell_runs: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    """A test case of a JUnit report."""

    name: str
    result: Result
    message: str
    details: str = ""


@dataclass(frozen=True)
class FailedCheck:
    """A check that the candidate failed, with what the check printed."""

    task_id: str
    requirement: str
    output: str


@dataclass(frozen=True)
class Report:
    subject: str
    headline: str
    setup: str
    cost: str
    exit_code: int
    # The JSON report is large, so it is read only when it is asked for.
    json: Callable[[], str]
    tone: Tone = ""
    gate: str = ""
    blind_spots: Sequence[BlindSpot] = ()
    figures: Sequence[tuple[str, str]] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    cases: Sequence[Case] = ()
    failed_checks: Sequence[FailedCheck] = ()
    # A report that proposes an edit has its diff.
    diff: str = ""
    # This command shows the evidence of the worst task, if any went wrong.
    show_command: str = ""
    unscored: Unscored = field(default_factory=Unscored)
    breakdown: Breakdown | None = None
    # A batch's report holds the reports of the runs that a reader should look at.
    parts: Sequence["Report"] = ()


def as_json(data: BaseModel) -> str:
    return data.model_dump_json(by_alias=True, exclude_unset=True, indent=2) + "\n"
