"""`skilleval diff`: a skill's latest run beside the one before."""

from pathlib import Path

from rich.console import Console

from evals.formats.bundle import Bundle
from evals.formats.skill import read_skill
from evals.models import Run
from evals.numbers import points
from evals.reports import wording
from evals.reports.changes import task_changes, unfairness
from evals.reports.render.terminal import columns, plain
from evals.reports.summary import Summary


def show_changes(skill: Path) -> None:
    name = read_skill(Bundle.from_path(skill)).name
    done = Run.objects.comparisons().filter(candidate__skill__name=name, status=Run.Status.DONE)
    latest = done.order_by("-created_at").first()
    # An effect against no skill and one against another version are different quantities.
    alike = done.filter(baseline__isnull=not (latest and latest.baseline_id))
    runs = list(alike.order_by("-created_at")[:2])
    console = Console()
    if len(runs) < 2:
        console.print(plain(f"Not enough history: {name} needs two finished runs of one kind."))
        return

    after, before = map(Summary.of, runs)
    for label, summary in (("Before", before), ("Now", after)):
        run = summary.run
        when = f"{label} ({run.candidate}, {run.created_at:%Y-%m-%d %H:%M} UTC, run {run.id})"
        console.print(plain(when, "dim"), plain(wording.headline(summary)), sep="\n")
    table = columns(5)
    table.add_row("", "before", "now", "change", style="dim")
    change, was, now = None, before.avg_diff, after.avg_diff
    if was is not None and now is not None and before.plan.scale.limit == after.plan.scale.limit:
        change = now - was
    table.add_row("Effectiveness", *map(points, (was, now, change)))
    for each in task_changes(before, after):
        diffs = (result.diff if result else None for result in (each.before, each.after))
        table.add_row(plain(each.task_id), *map(points, (*diffs, each.change)), each.label)
    console.print("", table, "", sep="\n")
    if differences := unfairness(before, after):
        console.print(plain(f"Not like for like: {'; '.join(differences)}.", "yellow"))
    console.print("Two runs differ by chance too. To test an edit, use `skilleval compare`.")
