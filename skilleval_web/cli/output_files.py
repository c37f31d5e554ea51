"""The files that a finished run leaves in the working folder."""

import json
from pathlib import Path

from filelock import FileLock

from evals.models import Run
from evals.plans.plan import Side
from evals.providers.registry import display_name
from evals.reports.drafts import draft_of
from evals.reports.grades import Grade
from evals.reports.history import write_atomically
from evals.reports.summary import Summary
from skilleval_web.cli.console import CommandError, warn
from skilleval_web.cli.django_setup import records_are_kept
from skilleval_web.cli.scaffold import write_new

BENCH_HISTORY = Path(".skill-bench-history.json")


def write_output_files(run: Run) -> None:
    if run.plan.brief and run.plan.brief.destination:
        _write_draft(run, Path(run.plan.brief.destination))
    elif run.plan.is_graded and records_are_kept():
        grades = [grade for grade in Summary.of(run).grades.values() if grade.is_binding]
        if grades:
            _append([_entry(run, grade) for grade in grades])


def _write_draft(run: Run, folder: Path) -> None:
    if draft := draft_of(run):
        tasks = {path.partition("/")[0] for path in draft.files}
        # A lone coding task needs no folder within its folder.
        lone = f"{tasks.pop()}/" if len(tasks) == 1 else ""
        try:
            write_new({folder / p.removeprefix(lone): text for p, text in draft.files.items()})
        except CommandError as error:
            warn(f"{error} The draft is kept with run {run.id}.")


def _entry(run: Run, grade: Grade) -> dict[str, object]:
    return {
        "run_id": run.id,
        "timestamp": run.created_at.isoformat(timespec="seconds"),
        "eval_name": grade.task.id,
        "skill_names": run.plan.arms[Side.CANDIDATE].skill_names,
        "model": display_name(run.model),
        "verdict": grade.passed,
        "baseline_total": grade.total.baseline,
        "context_total": grade.total.context,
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
