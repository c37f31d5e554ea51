"""A workspace whose commands run in bubblewrap."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import psutil

from evals.providers.errors import ProviderError
from evals.workspace import limits
from evals.workspace.bubblewrap.nesting import ban_on_nesting
from evals.workspace.bubblewrap.outlet import SYSTEM_PATH, opened
from evals.workspace.folders import HOME_PATH, SKILLS_PATH, WORKSPACE_PATH, temporary_home
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Hosting, Outlet
from evals.workspace.processes import (
    COMMAND_ENVIRONMENT,
    CommandResult,
    Supervision,
    end_of,
    launched,
    supervise,
)
from evals.workspace.spec import Sandbox, WorkspaceSpec
from evals.workspace.toolchain import Toolchain

PATIENCE_SECONDS = 30
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# These are hidden, because people keep their projects and settings in them.
_HIDDEN = ("/usr/src", "/usr/local/src", "/usr/local/etc")
_ALIASES = "/aliases"
_FIX = (
    "Commands need Linux, bubblewrap 0.8 or later (`apt-get install bubblewrap`) and"
    " unprivileged user namespaces; see docs/agents.md."
)


class Bubblewrap(HostFolder):
    @classmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        if gone := [each for each in toolchain.folders if not each.is_dir()]:
            return f"The toolchain {gone[0]} is gone. Make it again."
        needs_a_stand_in = os.geteuid() == 0 and not toolchain.is_ours
        if needs_a_stand_in and (closed := toolchain.closed_folder()):
            return (
                f"Root's commands run as another user, who may not enter {closed}. Keep the "
                "toolchain and its interpreter outside it, or run as an ordinary user."
            )
        return _probe().problem

    @classmethod
    def why_unable_to_host(cls, toolchain: Toolchain) -> str:
        if why := cls.why_unavailable(toolchain):
            return why
        if not _probe().can_mount_proc:
            return "The sandbox cannot mount /proc here, as in a container that masks parts of it."
        if not shutil.which("python3", path=toolchain.search_path(SYSTEM_PATH)):
            return "The sandbox has no python3. Install it under /usr or in the toolchain."
        return ""

    def _run(self, words: Sequence[str], supervision: Supervision) -> CommandResult:
        launch = _Launch(supervision, _probe().can_mount_proc, outlet=self.outlet)
        return _start(words, self, launch)

    def _host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        mounts = ["--size", str(limits.SCRATCH_BYTES), "--tmpfs", HOME_PATH]
        for inside, path in hosting.read_only.items():
            mounts += ["--ro-bind", str(path), inside]
        with TemporaryFile() as given, TemporaryFile() as errors:
            given.write(hosting.standard_input)
            given.seek(0)
            launch = _Launch(
                supervision=Supervision.of_a_hosted_program(hosting.stop, hosting.on_output),
                with_proc=True,
                mounts=mounts,
                environment={"HOME": HOME_PATH, **hosting.environment},
                stdin=given,
                stderr=errors,
                outlet=hosting.outlet,
            )
            try:
                result = _start(words, self, launch)
            except ProviderError as error:
                raise ProviderError(f"The sandbox failed: {end_of(errors)}") from error
            return result._replace(errors=end_of(errors))


class _Launch(NamedTuple):
    supervision: Supervision
    with_proc: bool
    outlet: Outlet | None = None
    # The rest is for a hosted program.
    mounts: Sequence[str] = ()
    environment: Mapping[str, str] = {}
    stdin: IO[bytes] | int = subprocess.DEVNULL
    stderr: IO[bytes] | int = subprocess.STDOUT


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
                launch = _Launch(Supervision(PATIENCE_SECONDS), with_proc)
                result = _start(["true"], Bubblewrap(WorkspaceSpec(Sandbox()), home, {}), launch)
            if result.exit_code == 0:
                return _Probe(can_mount_proc=with_proc)
            reason = f"The sandbox runs nothing: {result.text.strip()}."
        except (OSError, ProviderError) as error:
            reason = str(error)
    return _Probe(f"{reason} {_FIX}")


def _start(words: Sequence[str], workspace: Bubblewrap, launch: _Launch) -> CommandResult:
    toolchain = workspace.spec.toolchain
    # Root's own installation of skilleval may be out of the stand-in's reach.
    stays_root = toolchain.is_ours and toolchain.closed_folder()
    user = _as_user(workspace.hand_over()) if os.geteuid() == 0 and not stays_root else {}
    path = toolchain.search_path(f"{SYSTEM_PATH}:{_ALIASES}")
    reading, writing = os.pipe()
    with os.fdopen(reading) as status, ban_on_nesting() as ban, ExitStack() as stack:
        try:
            command, descriptors = ["sh", *launched(words)], [writing, *ban.descriptors]
            if launch.outlet:
                opening = stack.enter_context(opened(launch.outlet))
                command = [*opening.launcher, *command]
                descriptors.append(opening.descriptor)
            options = ["--json-status-fd", str(writing), *ban.options]
            options += _options(workspace, launch)
            process = subprocess.Popen(
                [shutil.which("bwrap") or "bwrap", *options, *_limited(), *command],
                env=COMMAND_ENVIRONMENT | {"PATH": path, "HOME": "/tmp"},
                cwd="/",
                stdin=launch.stdin,
                stdout=subprocess.PIPE,
                stderr=launch.stderr,
                pass_fds=descriptors,
                start_new_session=True,
                **user,
            )
        finally:
            os.close(writing)
        with process:
            first = _first_process(status.readline())
            try:
                result = supervise(process, workspace.root, launch.supervision)
            finally:
                _empty(first)
    stop = launch.supervision.stop
    if not (result.was_launched or result.limit_met or (stop and stop.is_set())):
        raise ProviderError(f"The sandbox failed: {result.text.strip()[-500:]}.")
    return result


def _options(workspace: Bubblewrap, launch: _Launch) -> list[str]:
    root, skills = workspace.root, workspace.skills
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
    for folder in workspace.spec.toolchain.folders:
        if not folder.is_relative_to("/usr"):
            options += ["--ro-bind", str(folder), str(folder)]
    # Skills write `python`, which many systems have only as `python3`.
    if python := shutil.which("python3", path=SYSTEM_PATH):
        options += ["--symlink", python, f"{_ALIASES}/python"]
    options += ["--bind", str(root), WORKSPACE_PATH, "--ro-bind", str(skills), SKILLS_PATH]
    for mount in workspace.mounts:
        options += ["--bind" if mount.is_writable else "--ro-bind", str(mount.path), mount.inside]
    options += launch.mounts
    # A task's variable, such as LD_PRELOAD, must not bear on bubblewrap itself.
    for name, value in {**workspace.variables, **launch.environment}.items():
        options += ["--setenv", name, value]
    return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE_PATH]


def _limited() -> list[str]:
    # The limits are set inside, where only this sandbox's processes count.
    caps = {"nproc": limits.PROCESSES, "data": limits.MEMORY_BYTES, "fsize": limits.FILE_BYTES}
    prlimit = shutil.which("prlimit", path=SYSTEM_PATH) or "prlimit"
    return [prlimit, "--core=0", *(f"--{name}={cap}" for name, cap in caps.items()), "--"]


def _as_user(user: int) -> dict[str, Any]:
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
