"""`skilleval diff`: a skill's latest run beside the one before."""

from contextlib import suppress
from pathlib import Path

from rich.console import Console, RenderableType

from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.skills.skill import read_skill
from evals.kinds.comparison.history import measurements, run_before
from evals.kinds.comparison.reporting import wording
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.task_changes import task_changes
from evals.numbers import points
from evals.plans.projects import project_named
from evals.reports.render.terminal import columns, plain
from skilleval_web.cli.reading.portfolio import stored_skill


def show_changes(skill: str, project: str | None) -> None:
    name = _name_of(skill, project)
    runs = measurements().filter(project=project_named(project), candidate__skill__name=name)
    latest = runs.order_by("created_at").last()
    earlier = latest and run_before(latest)
    console = Console()
    if not (latest and earlier):
        console.print(plain(f"Not enough history: {name} needs two finished runs of one kind."))
        return

    before, after = ComparisonSummary.of(earlier), ComparisonSummary.of(latest)
    for label, summary in (("Before", before), ("Now", after)):
        run = summary.run
        when = f"{label} ({run.candidate}, {run.created_at:%Y-%m-%d %H:%M} UTC, run {run.id})"
        console.print(plain(when, "dim"), plain(wording.headline(summary)), sep="\n")
    console.print("", _table(before, after), "", sep="\n")
    if differences := Setup.of(earlier).differences(Setup.of(latest)):
        clauses = "; ".join(difference.clause for difference in differences)
        console.print(plain(f"More than the skill differs: {clauses}.", "yellow"))
    console.print("Two runs differ by chance too. To test an edit, use `skilleval compare`.")


def _name_of(given: str, project: str | None) -> str:
    """A skill's folder comes before a stored name, and need not have been run yet."""
    with suppress(InputError):
        return read_skill(Bundle.from_path(Path(given))).name
    return stored_skill(given, project).name


def _table(before: ComparisonSummary, after: ComparisonSummary) -> RenderableType:
    table = columns(5)
    table.add_row("", "before", "now", "change", style="dim")
    was, now = before.run.effect_mean, after.run.effect_mean
    change = None
    if was is not None and now is not None and before.plan.scale.limit == after.plan.scale.limit:
        change = now - was
    table.add_row("Effect", points(was), points(now), points(change))
    for task in task_changes(before, after):
        effects = [result.effect if result else None for result in (task.before, task.after)]
        table.add_row(plain(task.task_id), *map(points, effects), points(task.change), task.label)
    return table
