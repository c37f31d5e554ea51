"""Send a report where the flags say, whether it was made locally or on a server."""

import sys
from collections.abc import Callable

from rich.console import Console, RenderableType

from skilleval_web.cli.flags import Format, OutputFlags
from skilleval_web.cli.output.console import CommandError

HOW_TO_APPLY = (
    "No file was changed. To apply the edit, repeat the search's command with --write, which "
    "reuses every reply."
)

# A command that acts on its result is given the JSON report, once that has been delivered.
Sequel = Callable[[str], None]


def deliver(
    output: OutputFlags, render: Callable[[Format], str], coloured: RenderableType | None = None
) -> None:
    if coloured and output.printed is Format.TEXT and sys.stdout.isatty():
        Console().print(coloured)
    else:
        print(render(output.printed), end="", flush=True)
    for form, path in output.destinations:
        if path:
            try:
                path.write_text(render(form), "utf-8")
            except OSError as error:
                raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
