"""A running command is held to the limits that the kernel does not keep for a process tree."""

import os
import select
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from evals.formats.limits import MB
from evals.sandbox import limits
from evals.sandbox.folders import OverfullError, walk
from evals.sandbox.interface import CommandResult

SECONDS_BETWEEN_LOOKS = 0.1
COMPLAINT_BYTES = 2000


class Watch(NamedTuple):
    """This says how closely a process is watched, and when it is ended."""

    seconds: float
    output_bytes: int = limits.OUTPUT_BYTES
    seconds_between_counts: float = SECONDS_BETWEEN_LOOKS
    stop: threading.Event | None = None
    # An engine keeps a container's limits itself, and its own command is no part of them.
    counts_processes: bool = True


def supervise(process: subprocess.Popen[bytes], root: Path, watch: Watch) -> CommandResult:
    """Wait for the leader of a process group, then end whatever it started."""
    assert process.stdout is not None
    pipe = process.stdout.fileno()
    output = bytearray()
    limit_met = ""
    family: set[psutil.Process] = set()
    start = looked = time.monotonic()
    try:
        while not limit_met:
            has_ended = process.poll() is not None
            ready = _has_input(pipe, 0 if has_ended else SECONDS_BETWEEN_LOOKS)
            chunk = os.read(pipe, MB) if ready else b""
            output += chunk
            if not chunk and (has_ended or (watch.stop and watch.stop.is_set())):
                break
            if ready and not chunk:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_BETWEEN_LOOKS)
            if len(output) > watch.output_bytes:
                limit_met = f"{watch.output_bytes // MB} MB of output"
            elif not has_ended and time.monotonic() - start > watch.seconds:
                limit_met = f"{round(watch.seconds, 1):g} seconds"
            elif time.monotonic() - looked >= watch.seconds_between_counts:
                if watch.counts_processes:
                    family = {each for each in family if each.is_running()} | _family(process)
                limit_met = _excess_of(family) or _excess_in(root)
                looked = time.monotonic()
    finally:
        _end(process, family)
    return CommandResult(bytes(output), process.returncode, limit_met)


def end_of(errors: IO[bytes]) -> str:
    """Give the end of what a process wrote to a file."""
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - COMPLAINT_BYTES))
    return errors.read().decode(errors="replace").strip()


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
        for _ in walk(root):
            pass
    except OverfullError as error:
        return str(error)
    except PermissionError:
        return "the workspace's size, which a locked folder hides"
    except OSError:
        # The command changed a folder under the walk. The look after it ends is the sure one.
        return ""
    return ""


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    family |= _family(process)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
