"""The report of a run that wrote edits."""

from django.utils.functional import cached_property

from evals.engine.records import StoredRun
from evals.kinds.edits.writing import Edits
from evals.numbers import counted
from evals.plans.results import GateResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Column, Report, Row, Table, as_json
from evals.reports.summary import Summary
from evals.reports.wording import common_json, cost_sentence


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
