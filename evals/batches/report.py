"""The one report of a batch. Its overview reads only the runs' own rows."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from evals.models import Batch, Run
from evals.numbers import counted, dollars, point_range, points
from evals.plans.job import SkippedSkill
from evals.plans.plan import Kind
from evals.providers.registry import display_name
from evals.reports import schema, wording
from evals.reports.comparison import TONES
from evals.reports.gate import GateResult
from evals.reports.sheet import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    RESULTS,
    Case,
    Column,
    Row,
    Sheet,
    Table,
)
from evals.reports.sheets import sheet_of
from evals.reports.usage import spent_on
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
        return [run for run in self.runs if run.kind == Kind.COMPARISON]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(run.model for run in self.runs))

    @cached_property
    def left_out(self) -> list[SkippedSkill]:
        return [SkippedSkill.model_validate(each) for each in self.batch.left_out]

    @property
    def status(self) -> str:
        """That of its least finished run."""
        found = {run.status for run in self.runs}
        order = ("running", "queued", "paused", "failed", "cancelled")
        return next((status for status in order if status in found), "done")

    @property
    def is_active(self) -> bool:
        return self.status in Run.ACTIVE

    @cached_property
    def spent(self) -> Decimal | None:
        return spent_on(self.batch.all_runs())

    @cached_property
    def problems(self) -> list[tuple[int, str]]:
        """Each with the exit code that it calls for."""
        invalid = (each for each in self.left_out if each.status == "invalid")
        found = [(NO_VERDICT, f"{each.skill} is invalid") for each in invalid]
        for run in self.runs:
            if code := _exit_code(run):
                what = "failed its gate" if code == GATE_FAILED else "has no verdict"
                on = f" on {display_name(run.model)}" if len(self.models) > 1 else ""
                found.append((code, f"{_name(run)}{on} {what}"))
        return found

    @property
    def gate(self) -> GateResult:
        asked = (run.plan.options for run in self.comparisons[:1])
        gates = (gate for o in asked for gate in (o.gate, o.fail_below, o.fail_if_hurt_pct))
        has_failed = any(code == GATE_FAILED for code, _ in self.problems)
        is_set = has_failed or any(gate is not None for gate in gates)
        return GateResult(is_set, list(dict.fromkeys(reason for _, reason in self.problems)))

    @property
    def headline(self) -> str:
        states = [_state(run) for run in self.comparisons or self.runs]
        counts = Counter([*states, *(each.status for each in self.left_out)])
        ordered = sorted(counts, key=lambda state: (*_ORDER, state).index(state))
        told = ", ".join(_counted_state(counts[state], state) for state in ordered)
        skills = len({run.skill_name for run in self.runs} | {e.skill for e in self.left_out})
        on = f" on {len(self.models)} models" if len(self.models) > 1 else ""
        return f"{counted(skills, 'skill')}{on}: {told or 'nothing to do'}."


def overview(summary: BatchSummary) -> Sheet:
    models = ", ".join(map(display_name, summary.models))
    code = max((code for code, _ in summary.problems), default=PASSED)
    return Sheet(
        subject="skills",
        headline=summary.headline,
        tone="" if summary.is_active or not code else "bad",
        setup=f"{counted(len(summary.runs), 'run')}{f', answered by {models}' if models else ''}.",
        tables=[table for table in _tables(summary) if table.rows],
        cost=f"Cost in all: {dollars(summary.spent)}.",
        gate="" if summary.is_active else _ending(summary.gate),
        cases=[*map(_case, summary.runs), *map(_case_left_out, summary.left_out)],
        exit_code=code,
        data=lambda: _data(summary),
    )


def sheet_for(work: Run | Batch) -> Sheet:
    """A batch's holds the full report of each run that failed, hurts or checks triggers."""
    if isinstance(work, Run):
        return sheet_of(work)
    summary = BatchSummary(work)
    telling = [
        run
        for run in summary.runs
        if run.status == Run.Status.DONE
        and (run.exit_code or run.verdict == Verdict.HURTS or run.kind == Kind.TRIGGERS)
    ]
    return replace(overview(summary), parts=[sheet_of(run) for run in telling])


def _ending(gate: GateResult) -> str:
    if gate.reasons and not gate.is_set:
        return f"Incomplete: {'; '.join(gate.reasons)}."
    return wording.gate_result(gate)


def _exit_code(run: Run) -> int:
    return NO_VERDICT if run.exit_code is None else run.exit_code


def _name(run: Run) -> str:
    return run.skill_name if run.kind == Kind.COMPARISON else f"{run.skill_name} ({run.kind})"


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
    others = [run for run in summary.runs if run.kind != Kind.COMPARISON]
    changed = [each for each in summary.left_out if each.status != "unchanged"]
    models = list(dict.fromkeys(run.model for run in summary.comparisons))
    return [
        _grid(summary.comparisons, models) if len(models) > 1 else _list(summary.comparisons),
        Table(
            "Other runs" if models else "",
            (_SKILL, Column("Result")),
            [Row([_name(r), r.headline or r.cause or r.status], "", r.id) for r in others],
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
        for run in sorted(runs, key=lambda run: (*_ORDER, _state(run)).index(_state(run)))
    ]
    return Table("", columns, rows)


def _grid(runs: list[Run], models: list[str]) -> Table:
    # Not by name, which two skills of a repository may share.
    by_place = {(run.candidate_id, run.suite_id, run.model): run for run in runs}
    rows = []
    for (version, suite), skill in {
        (r.candidate_id, r.suite_id): r.skill_name for r in runs
    }.items():
        found = [by_place.get((version, suite, model)) for model in models]
        cells = [f"{_state(run)} {_effect(run)}" if run else "" for run in found]
        rows.append(Row([skill, *cells], cell_runs=["", *(r.id if r else "" for r in found)]))
    return Table("", (_SKILL, *(Column(display_name(model)) for model in models)), rows)


def _case(run: Run) -> Case:
    result = RESULTS[_exit_code(run)]
    return Case(f"{_name(run)} on {display_name(run.model)}", result, run.headline or run.cause)


def _case_left_out(each: SkippedSkill) -> Case:
    return Case(each.skill, "error" if each.status == "invalid" else "skipped", each.reason)


def _data(summary: BatchSummary) -> schema.BatchReport:
    gate = summary.gate
    runs = [
        {
            "id": run.id,
            "kind": run.kind,
            "skill_name": run.skill_name,
            "model": display_name(run.model),
            "status": run.status,
            "verdict": run.verdict or None,
            "report": sheet_of(run).data() if run.status == Run.Status.DONE else None,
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
            "not_run": [each.model_dump() for each in summary.left_out],
        }
    )
