"""The report of a batch."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic_core import from_json, to_json

from evals.batches.search.report import SearchSummary, own_json, search_report
from evals.batches.search.state import SearchState
from evals.batches.summary import BatchSummary, exit_code_of, is_comparison, name_of, rank
from evals.kinds.stored_reports import run_report
from evals.kinds.table import KINDS
from evals.models import Batch, Job, Run
from evals.numbers import counted, dollars, point_range, points
from evals.plans.results import PASSED
from evals.plans.work import SkippedSkill
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import RESULTS, TONES, Case, Column, Report, Row, Table
from evals.reports.wording import gate_sentence, unanswered_sentence
from judges.verdicts import Verdict

_SKILL = Column("Skill", "quoted")


def overview(summary: BatchSummary) -> Report:
    if _is_a_search(summary):
        found = SearchSummary(summary, SearchState(summary.batch))
        return search_report(found, lambda: _json_report(summary, found))
    models = ", ".join(map(display_name, summary.models))
    models += f" in {summary.client}" if summary.client else ""
    code = max((code for code, _ in summary.problems), default=PASSED)
    has_a_loss = summary.broken_tasks or summary.lost_recall
    is_open = summary.is_active or summary.is_undecided
    return Report(
        subject="skills",
        headline=summary.headline,
        tone="bad" if has_a_loss or (code and not is_open) else "",
        setup=f"{counted(len(summary.runs), 'run')}{f', answered by {models}' if models else ''}.",
        blind_spots=summary.blind_spots,
        tables=[table for table in _tables(summary) if table.rows],
        cost=f"Cost in all: {dollars(summary.spent)}.{unanswered_sentence(summary.runs)}",
        gate="" if summary.is_active else _ending(summary),
        cases=_cases(summary, {}),
        exit_code=code,
        json=lambda: _json_report(summary),
    )


def build_report(job: Job) -> Report:
    """Build a run's or a batch's report. A batch's includes the runs that deserve a look."""
    if isinstance(job, Run):
        return run_report(job)
    summary = BatchSummary(job)
    if _is_a_search(summary):
        return overview(summary)
    shown = {run.id: run_report(run) for run in summary.runs if _deserves_a_look(run)}
    # The overview lists every blind spot already.
    parts = [replace(report, blind_spots=()) for report in shown.values()]
    return replace(overview(summary), parts=parts, cases=_cases(summary, shown))


def _is_a_search(summary: BatchSummary) -> bool:
    """Its runs are gone if its skill was deleted."""
    return bool(summary.batch.search and summary.runs)


def _deserves_a_look(run: Run) -> bool:
    is_wrong = bool(run.exit_code or run.broken_tasks) or run.verdict == Verdict.HURTS
    return run.has_report and (is_wrong or KINDS[run.kind].always_in_full)


def _headline(summary: BatchSummary, run: Run) -> str:
    """Give the run's headline, computing it in the moment after its end before it is stored."""
    return (run.headline or run_report(run).headline) if run.has_report else summary.cause_of(run)


def _ending(summary: BatchSummary) -> str:
    gate = summary.gate
    if gate.is_set and summary.is_undecided:
        return "The gate is not decided yet, as the batch is paused."
    if gate.reasons and not gate.is_set:
        return f"Incomplete: {'; '.join(gate.reasons)}."
    return gate_sentence(gate)


def _effect(summary: BatchSummary, run: Run) -> str:
    if run.verdict and not run.rounds:
        return "the same instructions, so nothing was asked"
    if run.effect is None or run.verdict == Verdict.INCOMPLETE:
        return summary.cause_of(run)
    scale = f" of {run.effect_scale:g}" if run.effect_scale and summary.mixes_scales else ""
    return f"{points(run.effect.mean)}{scale} ({point_range(run.effect)})"


def _tables(summary: BatchSummary) -> list[Table]:
    others = [run for run in summary.runs if not is_comparison(run)]
    changed = [each for each in summary.skipped if each.status != "unchanged"]
    models = list(dict.fromkeys(run.model for run in summary.comparisons))
    return [
        _grid(summary, models) if len(models) > 1 else _list(summary),
        Table(
            "Other runs" if models else "",
            (_SKILL, Column("Result")),
            [
                Row([name_of(run), _headline(summary, run) or run.status], run_id=run.id)
                for run in others
            ],
        ),
        Table(
            "Not run",
            (_SKILL, Column("Status"), Column("Why", "quoted")),
            [Row([each.skill, each.status.replace("-", " "), each.reason]) for each in changed],
        ),
    ]


def _list(summary: BatchSummary) -> Table:
    runs, state_of = summary.comparisons, summary.state_of
    columns = (_SKILL, Column("Against"), Column("Verdict"), Column("Effect (95% interval)"))
    rows = [
        Row(
            [summary.label_of(run), run.baseline_name, state_of(run), _effect(summary, run)],
            TONES.get(state_of(run), ""),
            run.id,
        )
        for run in sorted(runs, key=lambda run: rank(state_of(run)))
    ]
    return Table("", columns, rows)


def _grid(summary: BatchSummary, models: list[str]) -> Table:
    runs, state_of = summary.comparisons, summary.state_of
    # Two skills of a repository may share a name, so a row is a version and its suite.
    by_place = {(run.candidate_id, run.suite_id, run.model): run for run in runs}
    rows = []
    skills = {(run.candidate_id, run.suite_id): summary.label_of(run) for run in runs}
    for (version, suite), skill in skills.items():
        found = [by_place.get((version, suite, model)) for model in models]
        cells = [f"{state_of(run)} {_effect(summary, run)}" if run else "" for run in found]
        cell_runs = [run.id if run else "" for run in found]
        rows.append(Row([skill, *cells], cell_runs=["", *cell_runs]))
    return Table("", (_SKILL, *(Column(display_name(model)) for model in models)), rows)


def _cases(summary: BatchSummary, reports: Mapping[str, Report]) -> list[Case]:
    skipped = [_case_skipped(each, summary.batch) for each in summary.skipped]
    return [_case(summary, run, reports.get(run.id)) for run in summary.runs] + skipped


def _case(summary: BatchSummary, run: Run, report: Report | None) -> Case:
    """A test view shows only a case's own text, so it holds the run's cases that went wrong."""
    name = f"{name_of(run)} on {display_name(run.model)}"
    wrong = [
        f"\n{case.name}: {case.message}\n{case.details}"
        for case in (report.cases if report else ())
        if case.result in ("failure", "error")
    ]
    gate = report.gate if report else ""
    details = "\n".join([gate, *map(str, run.blind_spots), *wrong]).strip()
    return Case(name, RESULTS[exit_code_of(run)], _headline(summary, run), details)


def _case_skipped(each: SkippedSkill, batch: Batch) -> Case:
    if each.blind_spots and batch.fails_on_blind_spots:
        return Case(each.skill, "failure", each.reason, "\n".join(map(str, each.blind_spots)))
    return Case(each.skill, "error" if each.status == "invalid" else "skipped", each.reason)


def _json_report(summary: BatchSummary, search: SearchSummary | None = None) -> str:
    """The runs' reports were checked when they were built, and are put in as they are."""
    shape = schema.SearchReport if search else schema.BatchReport
    outline = shape.model_validate(_outline(summary) | (own_json(search) if search else {}))
    data = outline.model_dump(mode="json", by_alias=True, exclude_unset=True)
    for entry, run in zip(data["runs"], summary.runs, strict=True):
        entry["report"] = from_json(run_report(run).json()) if run.has_report else None
    return to_json(data, indent=2).decode() + "\n"


def _outline(summary: BatchSummary) -> dict[str, object]:
    gate = summary.gate
    runs = [
        {
            "id": run.id,
            "kind": run.kind,
            "skill_name": run.skill_name,
            "model": display_name(run.model),
            "status": run.status,
            "verdict": run.verdict or None,
            "report": None,
        }
        for run in summary.runs
    ]
    return {
        "schema_version": schema.SCHEMA_VERSION,
        "id": summary.batch.id,
        "kind": "batch",
        "headline": summary.headline,
        "verdict": summary.verdict,
        "broken_tasks": summary.broken_tasks,
        "blind_spots": [spot.as_published() for spot in summary.blind_spots],
        "gate": {"passed": gate.passed, "reasons": gate.reasons},
        "estimated_cost": summary.spent,
        "notes": [],
        "runs": runs,
        "not_run": [each.model_dump() for each in summary.skipped],
    }
