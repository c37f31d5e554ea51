"""Commands that check and write files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from skilleval_web.cli.flags import SandboxFlag

commands = Typer()


@commands.command()
def validate(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Skills and suites.")],
    json: Annotated[bool, Option("--json", help="Print a list, one entry for each path.")] = False,
    solutions: Annotated[
        bool,
        Option("--solutions", help="Also run each task's tests, with its solution and without."),
    ] = False,
    sandbox: SandboxFlag = None,
) -> None:
    """Check skills and suites. Calls no model."""
    from skilleval_web.cli.validate import show_validation

    raise Exit(show_validation(paths, as_json=json, solutions=solutions, sandbox=sandbox))
