"""Commands that run a suite."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from evals.plans.options import Options
from skilleval_web.cli.django_setup import boot
from skilleval_web.cli.flags import InputFlags, LaunchFlags, OutputFlags, RunFlags, with_flag_groups

commands = Typer()


@commands.command()
@with_flag_groups
def run(
    target: Annotated[
        Path,
        Argument(
            metavar="SKILL",
            help="A skill, a folder of skills, CLAUDE.md or AGENTS.md, or with --skill a task.",
        ),
    ],
    choices: RunFlags,
    inputs: InputFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    compare: Annotated[
        Path | None, Option(metavar="SKILL2", help="Score SKILL2 against SKILL.")
    ] = None,
    changed_since: Annotated[
        str | None, Option(metavar="REF", help="Score each changed skill against this git ref.")
    ] = None,
    init: Annotated[bool, Option("--init", help="Write a starter skill and suite there.")] = False,
) -> None:
    """Run a suite with and without a skill, and give the verdict."""
    from skilleval_web.cli.authoring.scaffold import write_starter
    from skilleval_web.cli.measuring.evaluate import evaluate

    if init:
        write_starter(target)
        return
    flags, baseline = (choices, inputs, setup, output), target if compare else None
    raise Exit(evaluate(compare or target, *flags, baseline=baseline, changed_since=changed_since))


@commands.command()
@with_flag_groups
def compare(
    a: Annotated[Path, Argument(metavar="A", help="The baseline.")],
    b: Annotated[Path, Argument(metavar="B", help="The candidate.")],
    choices: RunFlags,
    inputs: InputFlags,
    setup: LaunchFlags,
    output: OutputFlags,
) -> None:
    """Run a suite with two skills, or two versions of one, scored B − A."""
    from skilleval_web.cli.measuring.evaluate import evaluate

    raise Exit(evaluate(b, choices, inputs, setup, output, baseline=a))


@commands.command()
@with_flag_groups
def resume(
    output: OutputFlags,
    run_id: Annotated[
        str | None, Argument(metavar="[RUN]", help="A run or a batch. Default: the latest.")
    ] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="A new limit, in all.")] = None,
) -> None:
    """Carry on with a run that was stopped. Finished calls are not paid for again."""
    from skilleval_web.cli.config import read_config

    limit = Options.read({"max_cost": max_cost}).max_cost
    read_config()
    boot(create=False)
    from skilleval_web.cli.running.local_run import resume_job

    raise Exit(resume_job(run_id, limit, output))
