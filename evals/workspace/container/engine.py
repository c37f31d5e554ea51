"""Docker or Podman is found and called. Only what both commands have in common is used."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from evals.providers.errors import FatalError, ProviderError
from evals.workspace.container import names

ENGINE_VARIABLE = "SKILLEVAL_CONTAINER_ENGINE"
PATIENCE_SECONDS = 120
# What is known of the engine and its images is asked again after this long.
SECONDS_REMEMBERED = 60
_ROOTLESS = re.compile(rb'name=rootless|"rootless":\s*true')
_CPUS = re.compile(rb'"(?:NCPU|cpus)":\s*(\d+)')
_LIMITS_CPUS = re.compile(rb'"CpuCfsQuota":\s*true|"cgroupControllers":[^]]*"cpu"')
# Podman walks all its images for many commands, and fails if one goes meanwhile.
_RACED = re.compile(r"locating image with ID|layer not known")
RETRIES = 3
_FIX = f"Install and start Docker or Podman, or name one in {ENGINE_VARIABLE}."
_looking = threading.Lock()

Result = TypeVar("Result")


class Engine(NamedTuple):
    program: str
    # Then a container's root is the user who started it.
    is_rootless: bool = False
    # It can hold a container to this many processors at most. With 0 it cannot limit them.
    cpus: int = 0

    def call(self, *arguments: str, seconds: float = PATIENCE_SECONDS) -> bytes:
        return despite_races(partial(self._call, arguments, seconds))

    def _call(self, arguments: Sequence[str], seconds: float) -> bytes:
        try:
            done = subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
                # Ctrl-C lets answers in flight end, so it must not reach the engine.
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self.failure(f"`{arguments[0]}` did not answer") from error
        if done.returncode:
            raise self.failure(done.stderr.decode(errors="replace"))
        return done.stdout

    def attached(
        self,
        arguments: Sequence[str],
        stderr: IO[bytes] | int,
        stdin: IO[bytes] | int = subprocess.PIPE,
    ) -> subprocess.Popen[bytes]:
        """Start a command whose output is read as it comes."""
        return subprocess.Popen(
            [self.program, *arguments],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            # Podman leaves a file named `oom` here when a container runs out of memory.
            cwd=tempfile.gettempdir(),
            start_new_session=True,
        )

    def failure(self, said: str) -> ProviderError:
        reason = " ".join(said.split())[-500:].rstrip(".") or "it gave no reason"
        return ProviderError(f"The sandbox failed in {Path(self.program).name}: {reason}.")

    def remove(self, container: str) -> None:
        """Kill it and wait. It may have gone already, or be going by itself."""
        with suppress(ProviderError):
            self.call("rm", "--force", "--volumes", container)

    def sweep(self) -> None:
        """Remove what a process of this machine left when it was killed."""
        containers = self.call("ps", "--all", "--format", "{{.Names}}").decode().split()
        for name in filter(names.is_abandoned, containers):
            self.remove(name)


def despite_races(attempt: Callable[[], Result]) -> Result:
    for _ in range(RETRIES):
        try:
            return attempt()
        except ProviderError as error:
            if not _RACED.search(str(error)):
                raise
    return attempt()


def period() -> int:
    return int(time.monotonic() / SECONDS_REMEMBERED)


def why_no_engine() -> str:
    return found if isinstance(found := _found(), str) else ""


def the_engine() -> Engine:
    if isinstance(found := _found(), str):
        raise FatalError(found)
    return found


def _found() -> Engine | str:
    with _looking:
        return _first_that_works(os.environ.get(ENGINE_VARIABLE, "").strip(), period())


@lru_cache(maxsize=1)
def _first_that_works(wanted: str, period: int) -> Engine | str:
    problems = []
    for program in filter(None, map(shutil.which, [wanted] if wanted else ["docker", "podman"])):
        try:
            facts = Engine(program).call("info", "--format", "{{json .}}")
        except ProviderError as error:
            problems.append(str(error))
        else:
            counted = _CPUS.search(facts) if _LIMITS_CPUS.search(facts) else None
            cpus = int(counted[1]) if counted else 0
            engine = Engine(str(Path(program).absolute()), bool(_ROOTLESS.search(facts)), cpus)
            # A failed sweep must stop no run, and the next one makes up for it.
            with suppress(ProviderError):
                engine.sweep()
            return engine
    return " ".join([*(problems or [f"There is no {wanted or 'docker and no podman'}."]), _FIX])
