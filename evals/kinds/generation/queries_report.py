"""The report of a drafted trigger set."""

from django.utils.functional import cached_property

from evals.engine.storage.records import StoredRun
from evals.formats.trigger_set import Query
from evals.kinds.generation.queries import DraftedQueries
from evals.numbers import counted
from evals.plans.results import GateResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Column, Report, Row, Table, as_json
from evals.reports.summary import Summary
from evals.reports.wording import common_json, cost_sentence

_TITLES = {True: "Should load it", False: "Should not load it"}


class QueriesSummary(Summary):
    @cached_property
    def queries(self) -> tuple[Query, ...]:
        drafts = StoredRun(self.run).answers(DraftedQueries)
        return drafts[0].value.queries if drafts else ()

    @property
    def headline(self) -> str:
        skill = self.run.skill_name
        if self.queries:
            return f"Drafted {counted(len(self.queries), 'trigger query')} for {skill}."
        if failed := self.run.steps.exclude(error="").first():
            return f"No queries were drafted for {skill}: {failed.error.rstrip('.')}."
        if self.run.is_active:
            return f"Drafting trigger queries for {skill}…"
        return f"No queries for {skill} yet: the run is {self.run.status}."


def queries_report(summary: QueriesSummary) -> Report:
    queries = summary.queries
    gate = GateResult(is_set=False, reasons=[] if queries else ["there is no draft"])
    fields = common_json(summary, summary.headline, gate, []) | {
        "skill_name": summary.run.skill_name,
        "should_trigger": [each.text for each in queries if each.should_trigger],
        "should_not_trigger": [each.text for each in queries if not each.should_trigger],
    }
    rows = {
        title: [Row([each.text]) for each in queries if each.should_trigger is wanted]
        for wanted, title in _TITLES.items()
    }
    return Report(
        subject=summary.run.skill_name,
        headline=summary.headline,
        tone="" if queries or summary.run.is_active else "warn",
        setup=f"Written by {display_name(summary.run.model)}.",
        tables=[
            Table(title, [Column("Query", "quoted")], each) for title, each in rows.items() if each
        ],
        cost=cost_sentence(summary),
        exit_code=summary.exit_code,
        json=lambda: as_json(schema.QueriesReport.model_validate(fields)),
    )
