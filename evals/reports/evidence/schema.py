"""A pair's evidence as JSON. Scripts rely on these keys: add, but never rename or remove."""

from typing import Literal

from evals.evidence.actions import Status
from evals.reports.schema import Part, Points
from judges.pairs import Side


class ActionEntry(Part):
    kind: str
    text: str
    status: Status
    exit_code: int | None
    # This says the two before it in words.
    ending: str
    output: str


class CheckEntry(Part):
    requirement: str
    passed: bool
    counts: bool
    detail: str


class FileEntry(Part):
    path: str
    # A link, or a file that was too large to keep, has no size and cannot be downloaded.
    size: int | None
    # This is a sheet, a document, a deck or a PDF, as the judge read it.
    text: str
    problem: str
    # Only a server gives one.
    url: str | None


class PageEntry(Part):
    path: str
    # The judge read this beside the pictures.
    text: str
    problem: str


class AnswerEntry(Part):
    text: str
    stop: str
    diff: str | None
    actions: list[ActionEntry]
    files: list[FileEntry]
    pages: list[PageEntry] = []


class ArmEntry(Part):
    label: str
    # This is null while the answer is awaited, if none came, and once it has been pruned.
    answer: AnswerEntry | None
    error: str
    checks: list[CheckEntry]

    @property
    def files(self) -> list[FileEntry]:
        return self.answer.files if self.answer else []


class MarkEntry(Part):
    label: str
    score: Points
    max: Points
    rationale: str


class JudgementEntry(Part):
    # The judge graded this side, or saw it first, as A.
    side: Side
    error: str
    winner: Side | Literal["tie"] | None = None
    margin: Points | None = None
    rationale: str | None = None
    dimensions: list[MarkEntry] | None = None


class PairEntry(Part):
    run_id: str
    task_id: str
    round: int
    status: Literal["scored", "unscored", "pending"]
    extra: bool
    pruned: bool
    score: Points | None
    # This says why it got its score, or why it got none.
    reason: str
    prompt: str
    baseline: ArmEntry
    candidate: ArmEntry
    judgements: list[JudgementEntry]

    @property
    def arms(self) -> dict[Side, ArmEntry]:
        return {Side.BASELINE: self.baseline, Side.CANDIDATE: self.candidate}
