"""`history`, `portfolio`, `remeasure` and `watch`."""

import json
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel
from rich.console import Console
from rich.prompt import Confirm

from evals.formats.files.bundle import Bundle
from evals.formats.suites.harbor.own_skills import read_candidate
from evals.models import Alert, Skill, Watch
from evals.numbers import counted, dollars, points
from evals.plans.options import OptionError
from evals.plans.projects import in_project, project_named
from evals.portfolio.entries import entry_of, skills_in, statuses
from evals.portfolio.history import Point, history_of, measured_runs, points_of
from evals.portfolio.refresh import refresh_outdated
from evals.portfolio.remeasure import what_is_measured
from evals.portfolio.watches import monthly_cost, start_watching, stop_watching
from evals.reports.render.terminal import render_table
from evals.reports.report import TONES, Column, Row, Table
from judges.values import printable, storable
from skilleval_web.cli.output import console
from skilleval_web.cli.output.console import CommandError, say
from skilleval_web.pages.export import portfolio_page

LONGEST_HISTORY = 1000


def stored_skill(given: str, project: str | None) -> Skill:
    """Find a skill by its name, or by the path of its files."""
    name = given
    if not Skill.objects.filter(name=storable(given)).exists() and Path(given).exists():
        name = read_candidate(Bundle.from_path(Path(given))).name
    by_project = {each.project: each for each in Skill.objects.filter(name=storable(name))}
    if skill := by_project.get(project_named(project)):
        return skill
    if by_project:
        raise OptionError(
            "project", f"Name the project of {name}: {', '.join(sorted(by_project))}."
        )
    raise CommandError(f"No skill called {name} has been run here.")


def show_history(given: str, project: str | None, *, as_json: bool) -> None:
    skill = stored_skill(given, project)
    trend = points_of(history_of(measured_runs(skill)[:LONGEST_HISTORY]))
    if as_json:
        return _print_json(trend)
    if not trend:
        return print(f"{printable(skill.name)} has no verdict against no skill yet.")
    columns = [
        *map(
            Column,
            ("When (UTC)", "Measured", "Verdict", "Effect (95% interval)", "Run"),
        )
    ]
    rows = [
        Row(
            [
                f"{point.at:%Y-%m-%d %H:%M}",
                f"v{point.version} on {point.model}{_changes(point)}",
                point.verdict,
                f"{points(point.mean)} ({points(point.low)} to {points(point.high)})",
                point.run_id,
            ],
            TONES.get(point.verdict, ""),
        )
        for point in trend
    ]
    return Console().print(render_table(Table(f"{skill} against no skill", columns, rows)))


def _changes(point: Point) -> str:
    return f" (new {', '.join(point.changes)}, so not comparable)" if point.changes else ""


def show_portfolio(project: str | None, *, as_json: bool, html: Path | None) -> None:
    refresh_outdated()
    entries = [entry_of(status) for status in statuses(project)]
    if html:
        try:
            html.write_text(portfolio_page(project), "utf-8")
        except OSError as error:
            raise CommandError(f"Cannot write {html}: {error.strerror}.") from error
        return say(f"Wrote {html}")
    if as_json:
        return _print_json(entries)
    columns = [*map(Column, ("Skill", "Advice", "Why", "Run"))]
    rows = [
        Row(
            [
                in_project(e.skill, e.project),
                e.advice,
                e.reason,
                e.evidence or "",
            ]
        )
        for e in entries
    ]
    live = skills_in(project).filter(archived_at=None)
    alerts = Alert.objects.filter(dismissed_at=None, skill__in=live).order_by("created_at")
    troubled = Watch.objects.filter(skill__in=live).exclude(problem="")
    remarks = [f"Alert: {alert.message}" for alert in alerts]
    remarks += [f"The {w} made no check: {w.problem}" for w in troubled]
    table = Table(counted(len(rows), "skill"), columns, rows, remarks)
    return Console().print(render_table(table))


def change_watch(
    given: str, project: str | None, every_days: int, *, stop: bool, yes: bool
) -> None:
    skill = stored_skill(given, project)
    if stop:
        stop_watching(skill)
        return say(f"{skill} is not watched.")
    refresh_outdated()
    try:
        cost = monthly_cost(skill, every_days)
    except OptionError as error:
        raise CommandError(str(error)) from error
    price = "has no known price" if cost is None else f"costs about {dollars(cost)} a month"
    say(f"Measuring {what_is_measured(skill)} every {counted(every_days, 'day')} {price}.")
    if not yes and not console.has_a_person():
        return say("There is no terminal to ask on, so it is not watched. Add --yes to agree.")
    if yes or Confirm.ask("Watch it?", console=console.errors, default=False):
        start_watching(skill, every_days, "")
        say("It is watched while a server runs on these records: skilleval serve")
    return None


def _print_json(values: list[Any]) -> None:
    plain_values = (value.model_dump(mode="json") for value in values)
    print(
        json.dumps([{to_camel(k): v for k, v in each.items()} for each in plain_values], indent=2)
    )
