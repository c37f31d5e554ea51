"""The sandbox for Linux. It shows a command the host's system programs, and no more."""

import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import psutil

from evals.providers.errors import ProviderError
from evals.sandbox import limits
from evals.sandbox.folders import (
    HOME_PATH,
    SKILLS_PATH,
    WORKSPACE_PATH,
    folders_in,
    hand_over,
    temporary_home,
)
from evals.sandbox.interface import COMMAND_ENVIRONMENT, CommandResult, HostedResult, Hosting
from evals.sandbox.nesting import ban_on_nesting
from evals.sandbox.outlet import outlet
from evals.sandbox.process_monitor import Watch, end_of, supervise
from evals.sandbox.toolchain import Toolchain

PATIENCE_SECONDS = 30
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# These are hidden, because people keep their projects and settings in them.
_HIDDEN = ("/usr/src", "/usr/local/src", "/usr/local/etc")
_PATH = "/usr/local/bin:/usr/bin:/bin"
_ALIASES = "/aliases"
# Hosted programs mostly wait, and many do so at once. Counting their processes is costly.
_SECONDS_BETWEEN_COUNTS = 1
_FIX = (
    "Commands need Linux, bubblewrap 0.8 or later (`apt-get install bubblewrap`) and"
    " unprivileged user namespaces; see docs/agents.md."
)


class Bubblewrap:
    def __init__(self, toolchain: Toolchain | None = None) -> None:
        self.toolchain = toolchain or Toolchain()

    def why_unavailable(self) -> str:
        if gone := [each for each in self.toolchain.folders if not each.is_dir()]:
            return f"The toolchain {gone[0]} is gone. Make it again."
        needs_a_stand_in = os.geteuid() == 0 and not self.toolchain.is_ours
        if needs_a_stand_in and (closed := self.toolchain.closed_folder()):
            return (
                f"Root's commands run as another user, who may not enter {closed}. Keep the "
                "toolchain and its interpreter outside it, or run as an ordinary user."
            )
        return _probe().problem

    def run(self, words: Sequence[str], home: Path, seconds: float) -> CommandResult:
        return _run(words, home, self.toolchain, _Launch(Watch(seconds), _probe().can_mount_proc))

    def why_unable_to_host(self) -> str:
        if why := self.why_unavailable():
            return why
        if not _probe().can_mount_proc:
            return "The sandbox cannot mount /proc here, as in a container that masks parts of it."
        if not shutil.which("python3", path=self.toolchain.search_path(_PATH)):
            return "The sandbox has no python3. Install it under /usr or in the toolchain."
        return ""

    def host(self, words: Sequence[str], home: Path, hosting: Hosting) -> HostedResult:
        mounts = ["--size", str(limits.SCRATCH_BYTES), "--tmpfs", HOME_PATH]
        for inside, path in hosting.read_only.items():
            mounts += ["--ro-bind", str(path), inside]
        with TemporaryFile() as given, TemporaryFile() as errors, outlet(hosting) as way_out:
            given.write(hosting.standard_input)
            given.seek(0)
            watch = Watch(math.inf, limits.EVENT_BYTES, _SECONDS_BETWEEN_COUNTS, hosting.stop)
            environment = {"HOME": HOME_PATH, **hosting.environment}
            launch = _Launch(watch, True, mounts, environment, given, errors, [way_out.descriptor])
            try:
                result = _run([*way_out.launcher, *words], home, self.toolchain, launch)
            except ProviderError as error:
                raise ProviderError(f"The sandbox failed: {end_of(errors)}") from error
            return HostedResult(result, complaint=end_of(errors))


class _Launch(NamedTuple):
    watch: Watch
    with_proc: bool
    # The rest is for a hosted program.
    mounts: Sequence[str] = ()
    environment: Mapping[str, str] = {}
    stdin: IO[bytes] | int = subprocess.DEVNULL
    stderr: IO[bytes] | int = subprocess.STDOUT
    descriptors: Sequence[int] = ()


class _Probe(NamedTuple):
    problem: str = ""
    can_mount_proc: bool = False


@cache
def _probe() -> _Probe:
    if not shutil.which("bwrap"):
        return _Probe(f"bubblewrap is not installed. {_FIX}")
    # A container's masked /proc forbids mounting another, and most programs do without.
    for with_proc in (True, False):
        try:
            with temporary_home() as home:
                launch = _Launch(Watch(PATIENCE_SECONDS), with_proc)
                result = _run(["true"], home, Toolchain(), launch)
            if result.exit_code == 0:
                return _Probe(can_mount_proc=with_proc)
            reason = f"The sandbox runs nothing: {result.output.decode(errors='replace').strip()}."
        except (OSError, ProviderError) as error:
            reason = str(error)
    return _Probe(f"{reason} {_FIX}")


def _run(words: Sequence[str], home: Path, toolchain: Toolchain, launch: _Launch) -> CommandResult:
    # Root's own installation of skilleval may be out of the stand-in's reach.
    stays_root = toolchain.is_ours and toolchain.closed_folder()
    user = _as_the_stand_in(home) if os.geteuid() == 0 and not stays_root else {}
    path = toolchain.search_path(f"{_PATH}:{_ALIASES}")
    reading, writing = os.pipe()
    with os.fdopen(reading) as status, ban_on_nesting() as ban:
        try:
            options = ["--json-status-fd", str(writing), *ban.options]
            options += _options(home, toolchain, launch)
            process = subprocess.Popen(
                [shutil.which("bwrap") or "bwrap", *options, *_limited(words)],
                env=COMMAND_ENVIRONMENT | {"PATH": path, "HOME": "/tmp", **launch.environment},
                cwd="/",
                stdin=launch.stdin,
                stdout=subprocess.PIPE,
                stderr=launch.stderr,
                pass_fds=[writing, *ban.descriptors, *launch.descriptors],
                start_new_session=True,
                **user,
            )
        finally:
            os.close(writing)
        with process:
            first = _first_process(status.readline())
            try:
                result = supervise(process, folders_in(home)[0], launch.watch)
            finally:
                _empty(first)
        # Bubblewrap reports an exit code only for a command that it started.
        was_stopped = result.limit_met or (launch.watch.stop and launch.watch.stop.is_set())
        if not was_stopped and "exit-code" not in status.read():
            reason = result.output.decode(errors="replace").strip()[-500:]
            raise ProviderError(f"The sandbox failed: {reason}.")
    return result


def _options(home: Path, toolchain: Toolchain, launch: _Launch) -> list[str]:
    root, skills = folders_in(home)
    options = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    options += ["--die-with-parent", "--new-session", "--hostname", "sandbox"]
    for path in _SYSTEM:
        options += ["--ro-bind-try", path, path]
    for path in _HIDDEN:
        if Path(path).is_dir() and not Path(path).is_symlink():
            options += ["--tmpfs", path, "--remount-ro", path]
    if launch.with_proc:
        options += ["--proc", "/proc", "--remount-ro", "/proc"]
    options += ["--dev", "/dev"]
    for path in ("/tmp", "/dev/shm"):
        options += ["--size", str(limits.SCRATCH_BYTES), "--tmpfs", path]
    for folder in toolchain.folders:
        if not folder.is_relative_to("/usr"):
            options += ["--ro-bind", str(folder), str(folder)]
    # Skills write `python`, which many systems have only as `python3`.
    if python := shutil.which("python3", path=_PATH):
        options += ["--symlink", python, f"{_ALIASES}/python"]
    options += ["--bind", str(root), WORKSPACE_PATH, "--ro-bind", str(skills), SKILLS_PATH]
    options += launch.mounts
    return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE_PATH]


def _limited(words: Sequence[str]) -> list[str]:
    # The limits are set inside, where only this sandbox's processes count. Runtimes reserve far
    # more space than they use, so the memory limit is on data.
    caps = {"nproc": limits.PROCESSES, "data": limits.MEMORY_BYTES, "fsize": limits.FILE_BYTES}
    prlimit = shutil.which("prlimit", path=_PATH) or "prlimit"
    return [prlimit, "--core=0", *(f"--{name}={cap}" for name, cap in caps.items()), "--", *words]


def _as_the_stand_in(home: Path) -> dict[str, Any]:
    user = hand_over(home)
    return {"user": user, "group": user, "extra_groups": []}


def _first_process(status: str) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(json.loads(status)["child-pid"]) if status else None
    return None


def _empty(first: psutil.Process | None) -> None:
    """Kill the sandbox's first process, which dies last, and wait for it.

    Until then, another process could swap a file for a link.
    """
    end = time.monotonic() + PATIENCE_SECONDS
    with suppress(psutil.NoSuchProcess):
        while first and first.is_running() and first.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > end:
                raise ProviderError("A sandboxed command could not be stopped.")
            first.kill()
            time.sleep(0.002)
