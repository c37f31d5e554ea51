"""Send a report where the flags say, whether it was made here or on a server."""

import sys
from collections.abc import Callable

from rich.console import Console, RenderableType

from skilleval_web.cli.flags import Format, Output


def deliver(
    output: Output, render: Callable[[Format], str], coloured: RenderableType | None = None
) -> None:
    if coloured and output.chosen is Format.TEXT and sys.stdout.isatty():
        Console().print(coloured)
    else:
        print(render(output.chosen), end="", flush=True)
