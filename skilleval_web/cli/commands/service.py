"""Commands that serve."""

from typing import Annotated

from typer import Option, Typer

from skilleval_web.cli.boot import boot

DEFAULT_PORT = 8765

commands = Typer()


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    example: Annotated[
        bool, Option("--example", help="On first start, run the example on a tiny local model.")
    ] = False,
) -> None:
    """Serve the dashboard on this machine, and print its sign-in link."""
    boot()
    from skilleval_web.cli.serving import serve_dashboard

    serve_dashboard(port, with_example=example)
