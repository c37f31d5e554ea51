"""Commands that start a skill or a coding task."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer

commands = Typer()
skills = Typer(help="Start a skill.", no_args_is_help=True)
evals = Typer(help="Start a suite.", no_args_is_help=True)
commands.add_typer(skills, name="skill")
commands.add_typer(evals, name="eval")

Name = Annotated[str, Argument(metavar="NAME", help="The new folder's name.")]


@skills.command("new")
def new_skill(
    name: Name,
    mode: Annotated[
        Literal["simple", "advanced", "rails"] | None,
        Option(help="By default simple, or rails with a template. Advanced adds a reference file."),
    ] = None,
    template: Annotated[
        Literal["service_object", "concern", "active_record_model"] | None,
        Option(help="The Rails pattern. By default service_object."),
    ] = None,
) -> None:
    """Write a skill to edit, in skills/NAME."""
    from skilleval_web.cli.scaffold import write_skill

    write_skill(name, mode, template)


@evals.command("new")
def new_eval(
    name: Name,
    runtime: Annotated[
        Literal["generic", "python", "ruby", "rails", "node"],
        Option(help="What the sample task is written for."),
    ] = "generic",
) -> None:
    """Write a coding task and its rubric to edit, in evals/NAME."""
    from skilleval_web.cli.scaffold import write_task

    write_task(name, runtime)
