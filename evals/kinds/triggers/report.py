"""The report of a trigger check."""

from collections import Counter
from dataclasses import asdict

from evals.formats.trigger_set import on_one_line
from evals.kinds.triggers.summary import QueryResult, TriggersSummary
from evals.numbers import counted, percent, rate_with_range
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import Case, Column, Report, Row, Table, as_json
from evals.reports.served_models import notes_on_served_models
from evals.reports.wording import client_json, common_json, cost_sentence, gate_sentence, no_verdict
from judges.pairs import Side

NOTE = "This imitates how an agent host chooses a skill. It is not the host itself."
_QUERY = Column("Query", "quoted")


def triggers_report(summary: TriggersSummary) -> Report:
    plan = summary.plan
    figures = [
        ("Recall", rate_with_range(summary.recall)),
        ("False triggers", rate_with_range(summary.false_triggers)),
        ("Precision", percent(summary.precision)),
    ]
    if Side.BASELINE in plan.arms:
        figures += [
            ("Recall before", rate_with_range(summary.rate_before(True))),
            ("False triggers before", rate_with_range(summary.rate_before(False))),
        ]
    return Report(
        subject=f"{plan.subject} triggers",
        headline=_headline(summary),
        tone=("bad" if summary.has_lost_recall else "") if summary.is_complete else "warn",
        setup=f"{counted(len(plan.tasks), 'query')} × {counted(summary.rounds, 'repeat')}, put to "
        f"{display_name(plan.model)}{f' in {plan.client}' if plan.client else ''}, among "
        f"{counted(len(plan.rivals), 'other skill')}.",
        figures=figures,
        tables=[table for table in _tables(summary) if table.rows],
        notes=_notes(summary),
        gate=gate_sentence(summary.gate),
        cost=cost_sentence(summary),
        cases=[_case(query) for query in summary.queries if query.is_from_own_set],
        exit_code=summary.exit_code,
        json=lambda: as_json(_json_report(summary)),
    )


def _notes(summary: TriggersSummary) -> list[str]:
    imitation = () if summary.plan.client else [NOTE]
    return [*imitation, *notes_on_served_models(summary), *summary.plan.notes]


def _headline(summary: TriggersSummary) -> str:
    if not summary.is_complete:
        return no_verdict(summary)
    claims = [
        f"{percent(found.share)} of the queries that {which} load it"
        for found, which in ((summary.recall, "should"), (summary.false_triggers, "should not"))
        if found
    ]
    skill = summary.plan.subject
    loaded = f"is loaded for {', and for '.join(claims)}" if claims else "has no trigger set"
    moves = Counter((query.change, query.should_trigger) for query in summary.queries)
    changes = [
        f"{verb} {counted(moves[move], 'query')}{what}"
        for move, verb, what in (
            ((1, True), "gains", ""),
            ((-1, True), "loses", ""),
            ((1, False), "takes", " that it should not"),
        )
        if moves[move]
    ]
    change = f" In these repeats, its new description {' and '.join(changes)}." if changes else ""
    proof = " That may be chance." if changes else ""
    if summary.has_lost_recall:
        proof = " Its loss of recall is more than chance."
    return f"{skill} {loaded}.{change}{proof}"


def _tables(summary: TriggersSummary) -> list[Table]:
    queries = summary.queries
    loaded = Column("Loaded", "number")
    taken = Column("Taken by", "quoted")
    moves = (
        _QUERY,
        Column("Before", "number"),
        Column("Now", "number"),
        Column("Meant for", "quoted"),
    )

    def moved(title: str, change: int, wanted: bool) -> Table:
        found = (q for q in queries if (q.change, q.should_trigger) == (change, wanted))
        cells = ([_line(q), _of(q.triggered_before), _of(q.triggers), q.owner] for q in found)
        return Table(title, moves, [Row(each) for each in cells])

    missed = [[_line(q), _of(q.triggers), _takers(q)] for q in summary.own(True) if q.is_wrong]
    wrong = [[_line(q), _of(q.triggers)] for q in summary.own(False) if q.is_wrong]
    errors = [[_line(q), str(len(q.errors)), q.errors[0]] for q in queries if q.errors]
    return [
        moved("Queries gained", 1, True),
        moved("Queries lost", -1, True),
        moved("Queries that it now takes, and should not", 1, False),
        moved("Queries that it no longer takes, and should not", -1, False),
        Table("Missed", (_QUERY, loaded, taken), [Row(each) for each in missed]),
        Table("False triggers", (_QUERY, loaded), [Row(each) for each in wrong]),
        Table(
            "Errors, which count neither way",
            (_QUERY, Column("Repeats", "number"), Column("Why", "quoted")),
            [Row(each, "warn") for each in errors],
        ),
    ]


def _line(query: QueryResult) -> str:
    return on_one_line(query.text)


def _of(repeats: list[bool]) -> str:
    return f"{sum(repeats)} of {len(repeats)}"


def _takers(query: QueryResult) -> str:
    return ", ".join(f"{name} ({count})" for name, count in query.taken_by.most_common())


def _case(query: QueryResult) -> Case:
    if not query.now:
        return Case(_line(query), "error" if query.errors else "skipped", "".join(query.errors[:1]))
    message = f"loaded in {_of(query.triggers)}"
    return Case(_line(query), "failure" if query.is_wrong else "passed", message, _takers(query))


def _json_report(summary: TriggersSummary) -> schema.TriggerReport:
    queries = [
        {
            "query": query.text,
            "should_trigger": query.should_trigger,
            "meant_for": query.owner or None,
            "repeats": len(query.now),
            "triggered": sum(query.triggers),
            "triggered_before": sum(query.triggered_before) if query.before else None,
            "errors": len(query.errors),
            "taken_by": dict(query.taken_by),
        }
        for query in summary.queries
    ]
    return schema.TriggerReport.model_validate(
        {
            **common_json(summary, _headline(summary), summary.gate, _notes(summary)),
            "client": client_json(summary.plan),
            "skill_name": summary.plan.subject,
            "model": display_name(summary.plan.model),
            "recall": summary.recall and asdict(summary.recall),
            "false_triggers": summary.false_triggers and asdict(summary.false_triggers),
            "precision": summary.precision,
            "queries": queries,
        }
    )
