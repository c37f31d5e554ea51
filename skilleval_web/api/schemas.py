"""What the API answers. Scripts rely on these keys: add, but never rename or remove."""

from dataclasses import asdict
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import BaseModel

from evals.batches.report import BatchSummary, sheet_for
from evals.models import Batch, Run
from evals.reports.schema import BatchReport, RunReport
from evals.reports.usage import progress

Item = TypeVar("Item")


class Problem(BaseModel):
    field: str | None
    message: str


class Errors(BaseModel):
    errors: list[Problem]


class Page(BaseModel, Generic[Item]):
    count: int
    items: list[Item]


class SkillEntry(BaseModel):
    name: str
    versions: int
    archived: bool


class VersionEntry(BaseModel):
    number: int
    digest: str
    description: str
    created_at: datetime


class RunEntry(BaseModel):
    id: str
    kind: str
    status: Run.Status
    url: str
    cause: str
    skill: str
    verdict: str | None
    batch: str | None
    started_by: str
    commit: str
    branch: str
    created_at: datetime


class Accepted(BaseModel):
    id: str
    status: Run.Status
    url: str
    started_by: str
    warnings: list[str]
    estimate: str


class AcceptedRun(Accepted, RunEntry):
    pass


class Estimated(BaseModel):
    warnings: list[str]
    estimate: str
    calls: int
    cost: float | None


class Progress(BaseModel):
    done: int
    total: int
    spent: float | None


class RunDetail(RunEntry):
    progress: Progress
    # As the command would exit. These two are null until it is done.
    exit_code: int | None
    report: RunReport | None


class BatchDetail(BaseModel):
    id: str
    status: Run.Status
    url: str
    cause: str
    progress: Progress
    exit_code: int | None
    report: BatchReport | None


def run_entry(run: Run, url: str) -> RunEntry:
    copied = ("id", "kind", "status", "cause", "started_by", "commit", "branch", "created_at")
    fields = {name: getattr(run, name) for name in copied}
    verdict = run.verdict or None
    return RunEntry(**fields, url=url, skill=run.skill_name, verdict=verdict, batch=run.batch_id)


def status_of(work: Run | Batch) -> str:
    return work.status if isinstance(work, Run) else BatchSummary(work).status


def has_report(work: Run | Batch) -> bool:
    """Where only some of a batch's runs have stopped, the others still have something to say."""
    status = status_of(work)
    return status == Run.Status.DONE or (
        status not in Run.ACTIVE and work.all_runs().done().exists()
    )


def detail(work: Run | Batch, url: str) -> RunDetail | BatchDetail:
    status = status_of(work)
    sheet = sheet_for(work) if has_report(work) else None
    fields = {
        "progress": asdict(progress(work.all_runs())),
        "exit_code": sheet and sheet.exit_code,
        "report": sheet and sheet.data(),
    }
    if isinstance(work, Run):
        return RunDetail.model_validate(run_entry(work, url).model_dump() | fields)
    cause = work.runs.filter(status=status).values_list("cause", flat=True).first() or ""
    return BatchDetail.model_validate(
        fields | {"id": work.id, "status": status, "url": url, "cause": cause}
    )
