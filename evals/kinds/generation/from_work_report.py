"""The report of tasks that were written from real work."""

from django.utils.functional import cached_property

from evals.engine.storage.records import StoredRun
from evals.kinds.generation.from_work import FromWorkPlan, NewTask
from evals.numbers import counted
from evals.plans.results import GateResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Report, as_json
from evals.reports.summary import Summary
from evals.reports.wording import common_json, cost_sentence

NOTE = "A model wrote them. Read each before you rely on it, and then delete `unreviewed: true`."


class FromWorkSummary(Summary):
    @property
    def plan(self) -> FromWorkPlan:
        plan = self.run.plan
        assert isinstance(plan, FromWorkPlan)
        return plan

    @cached_property
    def written(self) -> list[NewTask]:
        answers = StoredRun(self.run).answers(NewTask)
        return [each.value for each in sorted(answers, key=lambda each: each.task_index)]

    @property
    def headline(self) -> str:
        sources = counted(len(self.plan.tasks), self.plan.source_noun)
        if self.written:
            return f"Wrote {counted(len(self.written), 'task')} from {sources}, marked unreviewed."
        return f"No task has been written from {sources}: the run is {self.run.status}."


def from_work_report(summary: FromWorkSummary) -> Report:
    plan, written = summary.plan, summary.written
    notes = [*plan.notes, *[NOTE] * bool(written)]
    gate = GateResult(is_set=False, reasons=[] if written else ["no task was written"])
    fields = common_json(summary, summary.headline, gate, notes) | {
        "suite": plan.destination,
        "task_ids": [each.entry["id"] for each in written],
    }
    return Report(
        subject=plan.subject,
        headline=summary.headline,
        tone="" if written else "warn",
        setup=f"Written by {display_name(plan.model)}, for the suite in {plan.destination}.",
        notes=notes,
        cost=cost_sentence(summary),
        exit_code=summary.exit_code,
        json=lambda: as_json(schema.FromWorkReport.model_validate(fields)),
    )
