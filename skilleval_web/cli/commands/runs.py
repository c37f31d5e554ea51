"""Commands that run a suite."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from skilleval_web.cli.boot import boot
from skilleval_web.cli.flags import Choices, Output, Setup, SkillPath, with_flag_groups

commands = Typer()


@commands.command()
@with_flag_groups
def run(
    skill: SkillPath,
    choices: Choices,
    setup: Setup,
    output: Output,
    compare: Annotated[
        Path | None, Option(metavar="SKILL2", help="Score SKILL2 against SKILL.")
    ] = None,
    init: Annotated[bool, Option("--init", help="Write a starter skill and suite there.")] = False,
) -> None:
    """Run a suite with and without a skill, and give the verdict."""
    from skilleval_web.cli.evaluate import evaluate
    from skilleval_web.cli.scaffold import write_starter

    if init:
        write_starter(skill)
    elif compare:
        raise Exit(evaluate(compare, skill, choices, setup, output))
    else:
        raise Exit(evaluate(skill, None, choices, setup, output))


@commands.command()
@with_flag_groups
def compare(
    a: Annotated[Path, Argument(metavar="A", help="The baseline.")],
    b: Annotated[Path, Argument(metavar="B", help="The candidate.")],
    choices: Choices,
    setup: Setup,
    output: Output,
) -> None:
    """Run a suite with two skills, or two versions of one, scored B − A."""
    from skilleval_web.cli.evaluate import evaluate

    raise Exit(evaluate(b, a, choices, setup, output))


@commands.command()
@with_flag_groups
def resume(
    output: Output,
    run_id: Annotated[str | None, Argument(metavar="[RUN]", help="Default: the latest.")] = None,
) -> None:
    """Carry on with a run that was stopped. Finished calls are not paid for again."""
    boot(create=False)
    from skilleval_web.cli.running import resume_run

    raise Exit(resume_run(run_id, output))
