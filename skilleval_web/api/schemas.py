"""What the API answers. Scripts rely on these keys: add, but never rename or remove."""

import json
from dataclasses import asdict
from datetime import datetime

from ninja import Schema
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel, Field

from evals.batches.report import build_report
from evals.engine.runs.delays import Delays
from evals.models import Job, Run, Skill
from evals.reports.schema import BatchReport, RunReport, SearchReport
from evals.reports.usage import progress


class Problem(BaseModel):
    field: str | None
    message: str


class Errors(BaseModel):
    errors: list[Problem]


class SkillEntry(Schema):
    name: str
    project: str
    versions: int = Field(validation_alias="version_count")
    archived: bool

    @staticmethod
    def resolve_archived(skill: Skill) -> bool:
        return skill.archived_at is not None


class VersionEntry(Schema):
    number: int
    digest: str
    description: str
    current: bool
    created_at: datetime


class RunEntry(BaseModel):
    id: str
    kind: str
    status: Run.Status
    url: str
    cause: str
    skill: str
    project: str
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
    models: str
    estimate: str


class AcceptedRun(Accepted, RunEntry):
    pass


class Estimated(BaseModel):
    warnings: list[str]
    models: str
    estimate: str
    likely_cost: float | None
    most_cost: float | None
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
    report: BatchReport | SearchReport | None


def run_entry(run: Run, url: str, delays: Delays) -> RunEntry:
    copied = ("id", "kind", "status", "project", "started_by", "commit", "branch", "created_at")
    return RunEntry(
        **{name: getattr(run, name) for name in copied},
        url=url,
        cause=delays.cause_of(run),
        skill=run.skill_name,
        verdict=run.verdict or None,
        batch=run.batch_id,
    )


def detail_json(job: Job, url: str) -> str:
    """Give a RunDetail or a BatchDetail. Its report is large, so it goes in as the text it is."""
    report = build_report(job) if job.has_report else None
    if isinstance(job, Run):
        fields = run_entry(job, url, Delays()).model_dump()
    else:
        cause = Delays().cause_of_job(job)
        fields = {"id": job.id, "status": job.status, "url": url, "cause": cause}
    fields["progress"] = Progress(**asdict(progress(job.all_runs()))).model_dump()
    fields["exit_code"] = report.exit_code if report else None
    opening = json.dumps(fields, cls=NinjaJSONEncoder).removesuffix("}")
    return f'{opening}, "report": {report.json() if report else "null"}}}'
