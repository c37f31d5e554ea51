"""The reports of a drafted suite, and of written edits."""

from django.utils.functional import cached_property

from evals.engine.storage.records import StoredRun
from evals.kinds.generation.draft import Draft
from evals.kinds.generation.edits import Edits
from evals.kinds.generation.plan import DraftPlan
from evals.numbers import counted
from evals.plans.results import GateResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Column, Report, Row, Table, as_json
from evals.reports.summary import Summary
from evals.reports.wording import common_json, cost_sentence

NOTE = "A model wrote it. Check that no task gives the skill's rules away before you rely on it."


class DraftSummary(Summary):
    @property
    def plan(self) -> DraftPlan:
        return self.run.plan_as(DraftPlan)

    @cached_property
    def draft(self) -> Draft | None:
        drafts = StoredRun(self.run).answers(Draft)
        return drafts[0].value if drafts else None

    @property
    def notes(self) -> list[str]:
        return [NOTE, *self.draft.left_out] if self.draft else []

    @property
    def headline(self) -> str:
        spec = self.plan.spec
        skill = self.plan.subject
        if self.draft:
            noun = "task" if spec.kind == "auto" else f"{spec.kind} task"
            tasks = counted(len(self.draft.suite(spec.name).tasks), noun)
            return f"Drafted {tasks} for {skill}, marked unreviewed."
        if failed := self.run.steps.exclude(error="").first():
            return f"No suite was drafted for {skill}: {failed.error.rstrip('.')}."
        if self.run.is_active:
            return f"Drafting tasks for {skill}…"
        return f"No draft for {skill} yet: the run is {self.run.status}."


def draft_report(summary: DraftSummary) -> Report:
    return Report(
        subject=summary.plan.subject,
        headline=summary.headline,
        tone="" if summary.draft or summary.run.is_active else "warn",
        setup=f"Written by {display_name(summary.plan.model)}.",
        notes=summary.notes,
        cost=cost_sentence(summary),
        exit_code=summary.exit_code,
        json=lambda: as_json(_json_report(summary)),
    )


def _json_report(summary: DraftSummary) -> schema.DraftReport:
    draft = summary.draft
    gate = GateResult(is_set=False, reasons=[] if draft else ["there is no draft"])
    return schema.DraftReport.model_validate(
        {
            **common_json(summary, summary.headline, gate, summary.notes),
            "skill_name": summary.plan.subject,
            "files": draft.files if draft else {},
        }
    )


class EditsSummary(Summary):
    @cached_property
    def written(self) -> Edits | None:
        return next((each.value for each in StoredRun(self.run).answers(Edits)), None)

    @property
    def headline(self) -> str:
        if self.written:
            return (
                f"Wrote {counted(len(self.written.edits), 'edit')} of {self.run.candidate} to try."
            )
        if self.unscored:
            return f"No edit was written. {self.unscored[0].unscored_reason}"
        return f"No edit of {self.run.candidate} is at hand: the run is {self.run.status}."


def diagnosis_table(written: Edits) -> Table:
    rows = [Row([text]) for text in (written.diagnosis, *written.thrown_out)]
    return Table("", [Column("What went wrong, in the writer's view", "quoted")], rows)


def edits_report(summary: EditsSummary) -> Report:
    written = summary.written
    gate = GateResult(is_set=False, reasons=[] if written else ["no edit was written"])
    fields = common_json(
        summary, summary.headline, gate, list(written.thrown_out if written else ())
    )
    fields["diagnosis"] = written and written.diagnosis
    return Report(
        subject=summary.plan.subject,
        headline=summary.headline,
        setup=f"Written by {display_name(summary.plan.model)}.",
        tables=[diagnosis_table(written)] if written else [],
        cost=cost_sentence(summary),
        exit_code=summary.exit_code,
        json=lambda: as_json(schema.EditsReport.model_validate(fields)),
    )
