"""A run's progress on standard error: a bar on a terminal, a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from evals.numbers import dollars
from skilleval_web.cli.output.console import errors, say

SECONDS_BETWEEN_LOG_LINES = 10

Show = Callable[[int, int, Decimal | None, str], None]


@contextmanager
def progress_display(*, in_stages: bool = False) -> Iterator[Show]:
    """Work in stages has no total to show, since each stage adds steps."""
    columns = (BarColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    bar = Progress(*columns, console=errors, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)
    logged_at = time.monotonic()

    said_cause = ""

    def show(done: int, total: int, spent: Decimal | None, cause: str) -> None:
        """`cause` says why the run is held up, if it is."""
        nonlocal logged_at, said_cause
        if cause and cause != said_cause:
            say(cause, "yellow")
        said_cause = cause
        steps = f"{done:,} steps done" if in_stages else f"{done:,}/{total:,} steps"
        line = f"{steps}, spent {dollars(spent)}"
        if cause:
            line += f". {cause.partition('. ')[0]}"
        bar.update(task, completed=done, total=None if in_stages else total, description=line)
        if not errors.is_terminal and time.monotonic() - logged_at >= SECONDS_BETWEEN_LOG_LINES:
            logged_at = time.monotonic()
            say(line)

    if errors.is_terminal:
        with bar:
            yield show
    else:
        yield show
        say(bar.tasks[0].description)
