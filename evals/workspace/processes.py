"""Every command starts through one launcher, and is held to the limits that no kernel keeps."""

import math
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from evals.commits.git import IDENTITY
from evals.formats.limits import MB
from evals.workspace import limits
from evals.workspace.folders import list_folder

SECONDS_BETWEEN_LOOKS = 0.1
# Looking at a large workspace takes long, so the pause after it is this many times as long.
PAUSE_FOR_A_LOOK = 5
ERROR_BYTES = 2000
# A command gets these variables, and besides them only PATH and HOME.
COMMAND_ENVIRONMENT = IDENTITY | {
    "LANG": "C.UTF-8",
    "USER": "agent",
    "TERM": "dumb",
    "NO_COLOR": "1",
    # Python would trust stale bytecode after an edit of the same size in the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
}
# This puts mock commands, and what a set-up installed, before a sandbox's other programs.
OUR_PROGRAMS_FIRST = "PATH=${SKILLEVAL_PROGRAMS:+$SKILLEVAL_PROGRAMS:}$PATH\n"
# The launcher's first byte of output tells a sandbox's failure, and a missing program, from the
# program's own failure.
_STARTED, _MISSING = b"\x01", b"\x02"
_LAUNCHER = r"""command -v "$1" >/dev/null || { printf '\002'; exit 127; }
printf '\001'; umask 022
"""


class CommandResult(NamedTuple):
    output: bytes
    exit_code: int
    # This names the limit at which the command was stopped, in words.
    limit_met: str = ""
    # The sandbox worked, and so has looked for the program.
    was_launched: bool = True
    is_missing: bool = False
    # This is the end of a hosted program's standard error, which is kept out of its output.
    errors: str = ""

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


class Supervision(NamedTuple):
    """This says how closely a process is watched, and when it is ended."""

    seconds: float
    output_bytes: int = limits.OUTPUT_BYTES
    seconds_between_counts: float = SECONDS_BETWEEN_LOOKS
    stop: threading.Event | None = None
    # An engine keeps a container's limits itself, and its own command is no part of them.
    counts_processes: bool = True
    # See `Bridge.attend` and `Hosting.on_output`.
    attend: Callable[[], None] = lambda: None
    on_output: Callable[[bytes], None] = lambda _: None
    # This names a limit of the sandbox's own, once that is met.
    excess: Callable[[], str] = lambda: ""

    @classmethod
    def of_a_hosted_program(
        cls, stop: threading.Event, on_output: Callable[[bytes], None]
    ) -> "Supervision":
        """Such programs mostly wait, and many do so at once. Counting their processes is costly."""
        return cls(
            math.inf, limits.EVENT_BYTES, seconds_between_counts=1, stop=stop, on_output=on_output
        )


def launched(words: Sequence[str], script: str = 'exec "$@"') -> list[str]:
    """Give the arguments for `sh` that start a supervised command. `script` must run "$@"."""
    return ["-c", OUR_PROGRAMS_FIRST + _LAUNCHER + script, "sh", *words]


def shell_limits() -> str:
    """Runtimes reserve far more space than they use, so the memory limit is on data.

    macOS may refuse it.
    """
    blocks, kilobytes = limits.FILE_BYTES // 512, limits.MEMORY_BYTES // 1024
    return f"ulimit -c 0; ulimit -f {blocks}; ulimit -d {kilobytes} 2>/dev/null; "


def supervise(
    process: subprocess.Popen[bytes], root: Path, supervision: Supervision
) -> CommandResult:
    """Wait for the leader of a process group, then end whatever it started."""
    assert process.stdout is not None
    pipe = process.stdout.fileno()
    output = bytearray()
    limit_met = ""
    family: set[psutil.Process] = set()
    start = time.monotonic()
    next_look = start + supervision.seconds_between_counts
    try:
        while not limit_met:
            has_ended = process.poll() is not None
            ready = _has_input(pipe, 0 if has_ended else SECONDS_BETWEEN_LOOKS)
            chunk = os.read(pipe, MB) if ready else b""
            if chunk:
                supervision.on_output(chunk if output else chunk.removeprefix(_STARTED))
            output += chunk
            start += _seconds_for(supervision.attend)
            if not chunk and (has_ended or (supervision.stop and supervision.stop.is_set())):
                break
            if ready and not chunk:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_BETWEEN_LOOKS)
            if len(output) > supervision.output_bytes:
                limit_met = f"{supervision.output_bytes // MB} MB of output"
            elif not has_ended and time.monotonic() - start > supervision.seconds:
                limit_met = f"{round(supervision.seconds, 1):g} seconds"
            elif (now := time.monotonic()) >= next_look:
                if supervision.counts_processes:
                    family = {each for each in family if each.is_running()} | _family(process)
                limit_met = _excess_of(family) or _excess_in(root) or supervision.excess()
                pause = PAUSE_FOR_A_LOOK * (time.monotonic() - now)
                next_look = time.monotonic() + max(pause, supervision.seconds_between_counts)
    finally:
        _end(process, family)
    was_launched = output.startswith((_STARTED, _MISSING))
    printed = bytes(output[1:] if was_launched else output)
    return CommandResult(
        printed, process.returncode, limit_met, was_launched, output.startswith(_MISSING)
    )


def end_of(errors: IO[bytes]) -> str:
    """Give the end of what a process wrote to a file."""
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - ERROR_BYTES))
    return errors.read().decode(errors="replace").strip()


def _seconds_for(work: Callable[[], None]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def _has_input(pipe: int, seconds: float) -> bool:
    # select.select fails on a high descriptor, which a busy worker has.
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


def _family(process: subprocess.Popen[bytes]) -> set[psutil.Process]:
    if process.returncode is None:
        with suppress(psutil.Error):
            leader = psutil.Process(process.pid)
            return {leader, *leader.children(recursive=True)}
    return set()


def _excess_of(family: set[psutil.Process]) -> str:
    threads = memory = 0
    for member in family:
        with suppress(psutil.Error):
            threads += member.num_threads()
            memory += member.memory_info().rss
    if threads > limits.PROCESSES:
        return f"{limits.PROCESSES} processes and threads"
    return f"{limits.MEMORY_BYTES // MB:,} MB of memory" if memory > limits.MEMORY_BYTES else ""


def _excess_in(root: Path) -> str:
    try:
        return list_folder(root).limit_met
    except PermissionError:
        return "the workspace's size, which a locked folder hides"
    except OSError:
        # The command changed a folder under the walk. The look after it ends is the sure one.
        return ""


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    family |= _family(process)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
