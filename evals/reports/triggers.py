"""The report of a trigger check."""

from collections import Counter
from dataclasses import asdict
from functools import partial

from evals.numbers import counted, percent, rate_with_range
from evals.plans.plan import Side
from evals.providers.registry import display_name
from evals.reports import as_json, schema, wording
from evals.reports.choices import QueryResult, TriggerResults
from evals.reports.gate import GateResult
from evals.reports.sheet import NO_VERDICT, PASSED, Case, Column, Row, Sheet, Table
from evals.reports.summary import Summary

NOTE = "This imitates how an agent host chooses a skill. It is not the host itself."
_QUERY = Column("Query", "quoted")


def sheet(summary: Summary) -> Sheet:
    choices, plan = TriggerResults(summary), summary.plan
    assert plan.offer is not None
    figures = [
        ("Recall", rate_with_range(choices.recall)),
        ("False triggers", rate_with_range(choices.false_triggers)),
        ("Precision", "undefined" if choices.precision is None else percent(choices.precision)),
    ]
    if Side.BASELINE in plan.arms:
        figures += [
            ("Recall before", rate_with_range(choices.rate_before(True))),
            ("False triggers before", rate_with_range(choices.rate_before(False))),
        ]
    return Sheet(
        subject=f"{plan.subject} triggers",
        headline=_headline(choices),
        tone="" if summary.is_complete else "warn",
        setup=f"{counted(len(plan.tasks), 'query')} × {counted(summary.rounds, 'repeat')}, put to "
        f"{display_name(plan.model)}, among {counted(len(plan.offer.rivals), 'other skill')}.",
        figures=figures,
        tables=[table for table in _tables(choices) if table.rows],
        notes=[NOTE],
        cost=wording.cost(summary),
        cases=[_case(query) for query in choices.queries if query.is_from_own_set],
        exit_code=PASSED if summary.is_complete else NO_VERDICT,
        data=partial(_data, choices),
    )


def _headline(choices: TriggerResults) -> str:
    if not choices.summary.is_complete:
        return wording.no_verdict(choices.summary)
    claims = [
        f"{percent(found.share)} of the queries that {which} load it"
        for found, which in ((choices.recall, "should"), (choices.false_triggers, "should not"))
        if found
    ]
    skill = choices.summary.plan.subject
    loaded = f"is loaded for {', and for '.join(claims)}" if claims else "has no trigger set"
    moves = Counter((query.change, query.should_trigger) for query in choices.queries)
    changes = [
        f"{verb} {counted(moves[move], 'query')}{what}"
        for move, verb, what in (
            ((1, True), "gains", ""),
            ((-1, True), "loses", ""),
            ((1, False), "takes", " that it should not"),
        )
        if moves[move]
    ]
    change = f" Its new description {' and '.join(changes)}." if changes else ""
    return f"{skill} {loaded}.{change}"


def _tables(choices: TriggerResults) -> list[Table]:
    queries = choices.queries
    loaded, taken = Column("Loaded", "number"), Column("Taken by", "quoted")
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

    missed = [[_line(q), _of(q.triggers), _takers(q)] for q in choices.own(True) if q.is_wrong]
    wrong = [[_line(q), _of(q.triggers)] for q in choices.own(False) if q.is_wrong]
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
    return " ".join(query.text.split())


def _of(repeats: list[bool]) -> str:
    return f"{sum(repeats)} of {len(repeats)}"


def _takers(query: QueryResult) -> str:
    return ", ".join(f"{name} ({count})" for name, count in query.taken_by.most_common())


def _case(query: QueryResult) -> Case:
    if not query.now:
        return Case(_line(query), "error" if query.errors else "skipped", "".join(query.errors[:1]))
    message = f"loaded in {_of(query.triggers)}"
    return Case(_line(query), "failure" if query.is_wrong else "passed", message, _takers(query))


def _data(choices: TriggerResults) -> schema.TriggerReport:
    summary = choices.summary
    gate = GateResult(False, [] if summary.is_complete else ["the run is incomplete"])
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
        for query in choices.queries
    ]
    return schema.TriggerReport.model_validate(
        {
            **as_json.common(summary, _headline(choices), gate, [NOTE]),
            "skill_name": summary.plan.subject,
            "model": display_name(summary.plan.model),
            "recall": choices.recall and asdict(choices.recall),
            "false_triggers": choices.false_triggers and asdict(choices.false_triggers),
            "precision": choices.precision,
            "queries": queries,
        }
    )
