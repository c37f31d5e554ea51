"""The files that a finished run leaves in the working folder."""

import json
from pathlib import Path

from filelock import FileLock

from evals.files import write_atomically
from evals.formats.findings import InputError
from evals.kinds.comparison.grades import Grade, grades_of
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.generation.from_work import FromWorkPlan
from evals.kinds.generation.from_work_report import FromWorkSummary
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.generation.report import DraftSummary
from evals.models import Run
from evals.providers.registry import display_name
from evals.reports.summary import ScoredSummary
from judges.pairs import Side
from skilleval_web.cli.authoring.growing_suite import GrowingSuite
from skilleval_web.cli.authoring.scaffold import write_new
from skilleval_web.cli.django_setup import records_are_kept
from skilleval_web.cli.output.console import CommandError, warn

BENCH_HISTORY = Path(".skill-bench-history.json")


def write_output_files(run: Run) -> None:
    writers = {DraftPlan.kind: _write_draft, ComparisonPlan.kind: _write_bench_history}
    if write := writers.get(run.kind):
        write(run)
    elif isinstance(run.plan, FromWorkPlan):
        _add_tasks(FromWorkSummary.of(run))


def _add_tasks(summary: FromWorkSummary) -> None:
    try:
        suite = GrowingSuite(Path(summary.plan.destination))
        suite.add([each.entry for each in summary.written], summary.plan.files_of)
    except (InputError, OSError) as error:
        warn(f"No task was added: {error} Then run `skilleval resume {summary.run.id}`.")


def _write_bench_history(run: Run) -> None:
    if not records_are_kept():
        return
    summary = ScoredSummary.of(run)
    grades = grades_of(summary.plan, summary.scores).values()
    if entries := [_entry(summary, grade) for grade in grades if grade.is_binding]:
        _append(entries)


def _write_draft(run: Run) -> None:
    summary = DraftSummary.of(run)
    draft, destination = summary.draft, summary.plan.spec.destination
    if not (draft and destination):
        return
    tasks = {path.partition("/")[0] for path in draft.files}
    # A lone coding task needs no folder within its folder.
    lone = f"{tasks.pop()}/" if len(tasks) == 1 else ""
    files = {Path(destination, path.removeprefix(lone)): text for path, text in draft.files.items()}
    try:
        write_new(files)
    except CommandError as error:
        warn(f"{error} The draft is kept with run {run.id}.")


def _entry(summary: ScoredSummary, grade: Grade) -> dict[str, object]:
    run = summary.run
    return {
        "run_id": run.id,
        "timestamp": run.created_at.isoformat(timespec="seconds"),
        "eval_name": grade.task.id,
        "skill_names": summary.plan.arms[Side.CANDIDATE].skill_names,
        "model": display_name(run.model),
        "verdict": grade.passed,
        "baseline_total": grade.total.baseline,
        "context_total": grade.total.candidate,
        "deltas": {line.name: line.delta for line in grade.dimensions},
    }


def _append(entries: list[dict[str, object]]) -> None:
    """A file that cannot be read is left as it is: the database is the truth."""
    try:
        with FileLock(f"{BENCH_HISTORY}.lock"):
            text = BENCH_HISTORY.read_text("utf-8-sig") if BENCH_HISTORY.exists() else ""
            earlier = json.loads(text.strip() or "[]")
            if not isinstance(earlier, list):
                raise ValueError("it is not a JSON list")
            run_id = entries[0]["run_id"]
            kept = [e for e in earlier if not (isinstance(e, dict) and e.get("run_id") == run_id)]
            write_atomically(BENCH_HISTORY, json.dumps([*kept, *entries], indent=2) + "\n")
    except (OSError, ValueError) as error:
        warn(f"{BENCH_HISTORY} was not updated: {error}. Mend or remove it.")
