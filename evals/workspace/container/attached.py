"""A command in a container is followed through the engine's own command."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from evals.workspace.container.engine import Engine
from evals.workspace.processes import CommandResult, Supervision, end_of, supervise

# The engine's own messages then have the standard error to themselves.
WITH_ERRORS = "exec 2>&1; "
# Both engines exit with this for a failure of their own.
_ENGINE_FAILED = 125


def follow(
    engine: Engine,
    arguments: Sequence[str],
    supervision: Supervision,
    folder: Path,
    end: Callable[[], object],
    stdin: IO[bytes] | int = subprocess.PIPE,
) -> CommandResult:
    """Killing the engine's command leaves the container's running, so `end` is called for that."""
    with TemporaryFile() as errors:
        with engine.attached(arguments, errors, stdin) as process:
            try:
                result = supervise(process, folder, supervision._replace(counts_processes=False))
            finally:
                if was_stopped := process.returncode is None or process.returncode < 0:
                    end()
        result = result._replace(errors=end_of(errors))
    is_lost = result.exit_code == _ENGINE_FAILED and result.errors
    if is_lost or not (result.was_launched or was_stopped):
        raise engine.failure(result.errors or result.text)
    return result
