"""What the API answers. Scripts rely on these keys: add, but never rename or remove."""

from dataclasses import asdict
from datetime import datetime

from ninja import Schema
from pydantic import BaseModel, Field

from evals.batches.report import build_report
from evals.models import Job, Run, Skill
from evals.reports.schema import BatchReport, RunReport
from evals.reports.usage import progress


class Problem(BaseModel):
    field: str | None
    message: str


class Errors(BaseModel):
    errors: list[Problem]


class SkillEntry(Schema):
    name: str
    versions: int = Field(validation_alias="version_count")
    archived: bool

    @staticmethod
    def resolve_archived(skill: Skill) -> bool:
        return skill.archived_at is not None


class VersionEntry(Schema):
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
    # The command would exit with this code. These two are null until the run is done.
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


def detail(job: Job, url: str) -> RunDetail | BatchDetail:
    report = build_report(job) if job.has_report else None
    fields: dict[str, object] = {
        "progress": asdict(progress(job.all_runs())),
        "exit_code": report and report.exit_code,
        "report": report and report.data(),
    }
    if isinstance(job, Run):
        return RunDetail.model_validate(run_entry(job, url).model_dump() | fields)
    fields |= {"id": job.id, "status": job.status, "url": url, "cause": job.cause}
    return BatchDetail.model_validate(fields)
