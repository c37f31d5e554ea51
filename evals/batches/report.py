"""The report of a batch. Its overview reads only the runs' rows, and none of their pairs."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal

from django.utils.functional import cached_property
from pydantic_core import from_json, to_json

from evals import documents
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.stored_reports import run_report
from evals.kinds.table import KINDS
from evals.models import Batch, Job, Run
from evals.models.runs import least_finished
from evals.numbers import counted, dollars, point_range, points
from evals.plans.results import GATE_FAILED, NO_VERDICT, PASSED, GateResult
from evals.plans.work import SkippedSkill
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import RESULTS, TONES, Case, Column, Report, Row, Table
from evals.reports.usage import progress
from evals.reports.wording import gate_sentence
from judges.verdicts import Verdict

_SKILL = Column("Skill", "quoted")
_ORDER = ["hurts", "incomplete", "invalid", "unproven", "no-effect", "helps"]


@dataclass(frozen=True)
class BatchSummary:
    batch: Batch

    @cached_property
    def runs(self) -> list[Run]:
        runs = self.batch.all_runs().with_names()
        return list(runs.order_by("candidate__skill__name", "created_at"))

    @property
    def comparisons(self) -> list[Run]:
        return [run for run in self.runs if _is_comparison(run)]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(run.model for run in self.runs))

    @cached_property
    def skipped(self) -> list[SkippedSkill]:
        return [documents.load(SkippedSkill, each) for each in self.batch.skipped]

    @property
    def status(self) -> str:
        return least_finished(run.status for run in self.runs)

    @property
    def is_active(self) -> bool:
        return self.status in Run.ACTIVE

    @cached_property
    def spent(self) -> Decimal | None:
        return progress(self.batch.all_runs()).spent

    @cached_property
    def problems(self) -> list[tuple[int, str]]:
        """The things that are wrong, each with the exit code that it calls for."""
        invalid = (each for each in self.skipped if each.status == "invalid")
        found = [(NO_VERDICT, f"{each.skill} is invalid") for each in invalid]
        for run in self.runs:
            if code := _exit_code(run):
                what = "failed its gate" if code == GATE_FAILED else "has no verdict"
                on = f" on {display_name(run.model)}" if len(self.models) > 1 else ""
                found.append((code, f"{_name(run)}{on} {what}"))
        return found

    @property
    def gate(self) -> GateResult:
        # Every comparison of a batch has the same gate.
        was_asked_for = any(run.plan.options.sets_a_gate for run in self.comparisons[:1])
        has_failed = any(code == GATE_FAILED for code, _ in self.problems)
        reasons = list(dict.fromkeys(reason for _, reason in self.problems))
        return GateResult(was_asked_for or has_failed, reasons)

    @property
    def headline(self) -> str:
        states = [_state(run) for run in self.comparisons or self.runs]
        counts = Counter([*states, *(each.status for each in self.skipped)])
        ordered = sorted(counts, key=_rank)
        told = ", ".join(_counted_state(counts[state], state) for state in ordered)
        skills = len({run.skill_name for run in self.runs} | {e.skill for e in self.skipped})
        on = f" on {len(self.models)} models" if len(self.models) > 1 else ""
        return f"{counted(skills, 'skill')}{on}: {told or 'nothing to do'}."


def overview(summary: BatchSummary) -> Report:
    models = ", ".join(map(display_name, summary.models))
    code = max((code for code, _ in summary.problems), default=PASSED)
    return Report(
        subject="skills",
        headline=summary.headline,
        tone="" if summary.is_active or not code else "bad",
        setup=f"{counted(len(summary.runs), 'run')}{f', answered by {models}' if models else ''}.",
        tables=[table for table in _tables(summary) if table.rows],
        cost=f"Cost in all: {dollars(summary.spent)}.",
        gate="" if summary.is_active else _ending(summary.gate),
        cases=[_case(run) for run in summary.runs]
        + [_case_skipped(each) for each in summary.skipped],
        exit_code=code,
        json=lambda: _json_report(summary),
    )


def build_report(job: Job) -> Report:
    """Build a run's or a batch's report. A batch's includes the runs that deserve a look."""
    if isinstance(job, Run):
        return run_report(job)
    summary = BatchSummary(job)
    parts = [run_report(run) for run in summary.runs if _deserves_a_look(run)]
    return replace(overview(summary), parts=parts)


def _deserves_a_look(run: Run) -> bool:
    is_wrong = bool(run.exit_code) or run.verdict == Verdict.HURTS
    return run.has_report and (is_wrong or KINDS[run.kind].always_in_full)


def _is_comparison(run: Run) -> bool:
    return run.kind == ComparisonPlan.kind


def _headline(run: Run) -> str:
    """Give the run's headline, computing it in the moment after its end before it is stored."""
    return (run.headline or run_report(run).headline) if run.has_report else run.cause


def _ending(gate: GateResult) -> str:
    if gate.reasons and not gate.is_set:
        return f"Incomplete: {'; '.join(gate.reasons)}."
    return gate_sentence(gate)


def _exit_code(run: Run) -> int:
    return NO_VERDICT if run.exit_code is None else run.exit_code


def _name(run: Run) -> str:
    return run.skill_name if _is_comparison(run) else f"{run.skill_name} ({run.kind})"


def _rank(state: str) -> int:
    """Give a state's place in the report: the worst first, and any that is not listed last."""
    return _ORDER.index(state) if state in _ORDER else len(_ORDER)


def _state(run: Run) -> str:
    return run.verdict or (Verdict.INCOMPLETE if run.exit_code else run.status)


def _counted_state(count: int, state: str) -> str:
    if state in (Verdict.HELPS, Verdict.HURTS):
        return f"{count} {state if count == 1 else state.removesuffix('s')}"
    return f"{count} {'with ' if state == Verdict.NO_EFFECT else ''}{state.replace('-', ' ')}"


def _effect(run: Run) -> str:
    if run.effect is None or run.verdict == Verdict.INCOMPLETE:
        return run.cause
    if not run.rounds:
        return "the same instructions, so nothing was asked"
    return f"{points(run.effect.mean)} ({point_range(run.effect)})"


def _tables(summary: BatchSummary) -> list[Table]:
    others = [run for run in summary.runs if not _is_comparison(run)]
    changed = [each for each in summary.skipped if each.status != "unchanged"]
    models = list(dict.fromkeys(run.model for run in summary.comparisons))
    return [
        _grid(summary.comparisons, models) if len(models) > 1 else _list(summary.comparisons),
        Table(
            "Other runs" if models else "",
            (_SKILL, Column("Result")),
            [Row([_name(run), _headline(run) or run.status], run_id=run.id) for run in others],
        ),
        Table(
            "Not run",
            (_SKILL, Column("Status"), Column("Why", "quoted")),
            [Row([each.skill, each.status.replace("-", " "), each.reason]) for each in changed],
        ),
    ]


def _list(runs: list[Run]) -> Table:
    columns = (_SKILL, Column("Against"), Column("Verdict"), Column("Effect (95% interval)"))
    rows = [
        Row(
            [run.skill_name, str(run.baseline or "no skill"), _state(run), _effect(run)],
            TONES.get(run.verdict, ""),
            run.id,
        )
        for run in sorted(runs, key=lambda run: _rank(_state(run)))
    ]
    return Table("", columns, rows)


def _grid(runs: list[Run], models: list[str]) -> Table:
    # Two skills of a repository may share a name, so a row is a version and its suite.
    by_place = {(run.candidate_id, run.suite_id, run.model): run for run in runs}
    rows = []
    skills = {(run.candidate_id, run.suite_id): run.skill_name for run in runs}
    for (version, suite), skill in skills.items():
        found = [by_place.get((version, suite, model)) for model in models]
        cells = [f"{_state(run)} {_effect(run)}" if run else "" for run in found]
        cell_runs = [run.id if run else "" for run in found]
        rows.append(Row([skill, *cells], cell_runs=["", *cell_runs]))
    return Table("", (_SKILL, *(Column(display_name(model)) for model in models)), rows)


def _case(run: Run) -> Case:
    result = RESULTS[_exit_code(run)]
    return Case(f"{_name(run)} on {display_name(run.model)}", result, _headline(run))


def _case_skipped(each: SkippedSkill) -> Case:
    return Case(each.skill, "error" if each.status == "invalid" else "skipped", each.reason)


def _json_report(summary: BatchSummary) -> str:
    """The runs' reports were checked when they were built, and are put in as they are."""
    data = _outline(summary).model_dump(mode="json", by_alias=True, exclude_unset=True)
    for entry, run in zip(data["runs"], summary.runs, strict=True):
        entry["report"] = from_json(run_report(run).json()) if run.has_report else None
    return to_json(data, indent=2).decode() + "\n"


def _outline(summary: BatchSummary) -> schema.BatchReport:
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
    verdicts = {run.verdict or Verdict.INCOMPLETE for run in summary.comparisons}
    if any(code == NO_VERDICT for code, _ in summary.problems):
        verdicts.add(Verdict.INCOMPLETE)
    return schema.BatchReport.model_validate(
        {
            "schema_version": schema.SCHEMA_VERSION,
            "id": summary.batch.id,
            "kind": "batch",
            "headline": summary.headline,
            "verdict": min(verdicts, key=_ORDER.index, default=None),
            "gate": {"passed": gate.passed, "reasons": gate.reasons},
            "estimated_cost": summary.spent,
            "notes": [],
            "runs": runs,
            "not_run": [each.model_dump() for each in summary.skipped],
        }
    )
