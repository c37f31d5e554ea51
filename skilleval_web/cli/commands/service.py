"""Commands that serve, and that let people in."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from skilleval_web.cli.django_setup import boot
from skilleval_web.cli.output.console import CommandError, say

DEFAULT_PORT = 8765
TEAM = "Team deployment"

AliveFile = Annotated[
    Path | None, Option(metavar="PATH", help="Touched every few seconds, for a health check.")
]

commands = Typer()
tokens = Typer(help="API tokens.", no_args_is_help=True)
administrators = Typer(help="Administrators.", no_args_is_help=True)
commands.add_typer(tokens, name="token", rich_help_panel=TEAM)
commands.add_typer(administrators, name="admin", rich_help_panel=TEAM)


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    host: Annotated[str, Option(help="In a team deployment, where to listen.")] = "127.0.0.1",
    example: Annotated[
        bool, Option("--example", help="On first start, run the example on a tiny local model.")
    ] = False,
) -> None:
    """Serve the dashboard and the API, and print the sign-in link."""
    boot()
    from skilleval_web.cli.serving.serve import serve_dashboard

    serve_dashboard(host, port, with_example=example)


@commands.command(rich_help_panel=TEAM)
def migrate() -> None:
    """Bring the database up to date."""
    boot(may_migrate=True)
    say("The database is up to date.")


@commands.command(rich_help_panel=TEAM)
def rebuild() -> None:
    """Make the portfolio and the histories anew from the runs. Calls no model."""
    boot(create=False)
    from evals.portfolio import refresh

    if failures := refresh.rebuild():
        raise CommandError(f"All is rebuilt but the {failures} named above.")
    say("The portfolio and the histories are rebuilt.")


@commands.command(rich_help_panel=TEAM)
def worker(
    beat: Annotated[bool, Option("--beat", help="Be the beat too.")] = False,
    concurrency: Annotated[int, Option(min=1, max=1000, help="Calls at once.")] = 100,
    alive_file: AliveFile = None,
) -> None:
    """Do the work of the server's runs."""
    boot(create=False)
    from skilleval_web.cli.serving.celery_processes import run_worker

    run_worker(concurrency, with_beat=beat, alive_file=alive_file)


@commands.command(rich_help_panel=TEAM)
def beat(alive_file: AliveFile = None) -> None:
    """Have the workers look for lost work and due callbacks every few seconds."""
    boot(create=False)
    from skilleval_web.cli.serving.celery_processes import run_beat

    run_beat(alive_file)


@tokens.command("create")
def create_token(
    name: Annotated[str, Argument(metavar="NAME", help="Where it will be used.")],
    role: Annotated[Literal["viewer", "editor", "administrator"], Option()] = "editor",
) -> None:
    """Print a new token. It is not shown again."""
    boot()
    from skilleval_web.cli.serving.accounts import new_token

    print(new_token(name, role))


@administrators.command("create")
def create_administrator(name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Make an administrator. Asks for the password, or reads it from standard input."""
    boot()
    from skilleval_web.cli.serving.accounts import new_administrator

    new_administrator(name)


@administrators.command("reset")
def reset_password(name: Annotated[str, Argument(metavar="NAME", help="Any member.")]) -> None:
    """Print a one-time link with which a member chooses a new password."""
    boot()
    from skilleval_web.cli.serving.accounts import new_password_link

    print(new_password_link(name))
