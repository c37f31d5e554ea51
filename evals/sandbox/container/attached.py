"""A command in a container is followed here, through the engine's own command."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from evals.sandbox.container.engine import Engine
from evals.sandbox.interface import HostedResult
from evals.sandbox.process_monitor import Watch, end_of, supervise

_STARTED = b"started\n"
# The first line tells the engine's failures from the command's. Every sandbox names a missing
# program in the same words.
PRELUDE = """echo started
command -v "$1" >/dev/null || { echo "failed to execute $1: No such file or directory"; exit 127; }
"""
WITH_ERRORS = "exec 2>&1\n"
# Both engines exit with this for a failure of their own.
_ENGINE_FAILED = 125


def follow(
    engine: Engine,
    arguments: Sequence[str],
    watch: Watch,
    watched_folder: Path,
    end: Callable[[], None],
    stdin: IO[bytes] | int = subprocess.PIPE,
) -> HostedResult:
    """Killing the engine's command leaves the container's running, so `end` is called for that."""
    with TemporaryFile() as errors:
        with engine.attached(arguments, errors, stdin) as process:
            try:
                result = supervise(process, watched_folder, watch._replace(counts_processes=False))
            finally:
                if was_stopped := process.returncode is None or process.returncode < 0:
                    end()
        complaint = end_of(errors)
    has_started = result.output.startswith(_STARTED)
    is_lost = result.exit_code == _ENGINE_FAILED and complaint
    if is_lost or not (has_started or was_stopped):
        raise engine.failure(complaint or result.output.decode(errors="replace"))
    return HostedResult(result._replace(output=result.output.removeprefix(_STARTED)), complaint)
