"""What the API answers. Scripts rely on these keys: add, but never rename or remove."""

from dataclasses import asdict
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import BaseModel

from evals.models import Run
from evals.reports import as_json
from evals.reports.schema import Report
from evals.reports.summary import Summary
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
    status: Run.Status
    url: str
    cause: str
    skill: str
    verdict: str | None
    started_by: str
    commit: str
    branch: str
    created_at: datetime


class AcceptedRun(RunEntry):
    warnings: list[str]


class Progress(BaseModel):
    done: int
    total: int
    spent: float | None


class RunDetail(RunEntry):
    progress: Progress
    report: Report | None


def run_entry(run: Run, url: str) -> RunEntry:
    copied = ("id", "status", "cause", "started_by", "commit", "branch", "created_at")
    fields = {name: getattr(run, name) for name in copied}
    return RunEntry(**fields, url=url, skill=run.skill_name, verdict=run.verdict or None)


def run_detail(run: Run, url: str) -> RunDetail:
    return RunDetail(
        **run_entry(run, url).model_dump(),
        progress=Progress(**asdict(progress(run))),
        report=as_json.report(Summary.of(run)) if run.status == Run.Status.DONE else None,
    )
