"""Commands about the skills that have been run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from evals.plans.options import OptionError
from evals.plans.projects import project_named
from skilleval_web.cli.django_setup import boot, start_django
from skilleval_web.cli.flags import (
    LaunchFlags,
    ModelFlags,
    OutputFlags,
    ProjectFlag,
    SamplingFlags,
    Word,
    flag,
    with_flag_groups,
)

PANEL = "Earlier runs"
Stored = Annotated[str, Argument(metavar="SKILL", help="Its name, or its folder.")]
AsJson = Annotated[bool, Option("--json", help="Print a list.")]

commands = Typer()


@commands.command(rich_help_panel=PANEL)
def show(
    run_id: Annotated[
        str, Argument(metavar="[RUN]", help="The id of a run or a batch. Default: the latest.")
    ] = "latest",
    task: Annotated[str | None, Argument(metavar="[TASK]", help="Show all of this task.")] = None,
    everything: Annotated[bool, Option("--all", help="Show every pair in full.")] = False,
    json: AsJson = False,
    files: Annotated[
        Path | None, Option(metavar="DIR", help="Also write there the files that each arm made.")
    ] = None,
    server: Annotated[
        str | None, Option(metavar="URL", help="Ask there, with the token in SKILLEVAL_TOKEN.")
    ] = None,
) -> None:
    """Show a run's answers, actions, checks and judgements: by default, its worst three pairs."""
    start_django()
    from skilleval_web.cli.reading.show import show_pairs

    raise Exit(show_pairs(run_id, task, server, files, as_json=json, everything=everything))


@commands.command(rich_help_panel=PANEL)
def diff(skill: Stored, project: ProjectFlag = None) -> None:
    """Show what changed since the skill's run before."""
    boot(create=False)
    from skilleval_web.cli.reading.diff import show_changes

    show_changes(skill, project)


@commands.command(rich_help_panel=PANEL)
def history(skill: Stored, json: AsJson = False, project: ProjectFlag = None) -> None:
    """Show a skill's effect against no skill, run by run."""
    boot(create=False)
    from skilleval_web.cli.reading.portfolio import show_history

    show_history(skill, project, as_json=json)


@commands.command(rich_help_panel=PANEL)
def portfolio(
    json: AsJson = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write it as one page.")] = None,
    project: ProjectFlag = None,
) -> None:
    """Advise on every skill: keep, fix, retire or measure more."""
    boot(create=False)
    from skilleval_web.cli.reading.portfolio import show_portfolio

    show_portfolio(project and project_named(project), as_json=json, html=html)


@commands.command(rich_help_panel=PANEL)
def prune(
    older_than: Annotated[
        int | None,
        Option(metavar="DAYS", min=0, max=36_500, help="Default: the retention rule, or else 90."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Drop it without asking.")] = False,
) -> None:
    """Drop old runs' prompts, answers and transcripts. Verdicts, scores and spend stay."""
    boot(create=False)
    from skilleval_web.cli.serving.prune import prune_evidence

    prune_evidence(older_than, yes=yes)


@commands.command(rich_help_panel=PANEL)
@with_flag_groups
def remeasure(
    answering: ModelFlags,
    sampling: SamplingFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    judge_model: Annotated[Word, flag("Models", "MODEL", "Default: each skill's own.")] = None,
) -> None:
    """Measure every skill again on another model, with automatic rounds."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.running.launch import launch, send
    from skilleval_web.cli.running.uploads import Upload

    if not answering.model or setup.no_history:
        raise OptionError("model", "Name the model to measure on, and keep the records.")
    config = read_config(setup)
    options = [
        each.changed(judge_model=judge_model)
        for each in config.options_for_each_model(answering, sampling)
    ]
    if setup.server:
        raise Exit(send(Upload("/portfolio/remeasure", options), setup, output))
    boot(create=False)
    from evals.portfolio.entries import skills_in
    from evals.portfolio.refresh import refresh_outdated
    from evals.portfolio.remeasure import on_other_models

    refresh_outdated()
    skills = skills_in(setup.project and project_named(setup.project))
    work = on_other_models(skills, options, config.rules(sandboxed=True))
    raise Exit(launch(work, setup, output))


@commands.command(rich_help_panel=PANEL)
def watch(
    skill: Stored,
    every: Annotated[int, Option(metavar="DAYS", min=1, max=365)] = 7,
    yes: Annotated[bool, Option("--yes", help="Agree to the monthly cost.")] = False,
    stop: Annotated[bool, Option("--stop", help="Stop watching it.")] = False,
    project: ProjectFlag = None,
) -> None:
    """Have the server measure a skill on a schedule, and raise an alert if its effect drops."""
    boot(create=False)
    from skilleval_web.cli.reading.portfolio import change_watch

    change_watch(skill, project, every, stop=stop, yes=yes)
