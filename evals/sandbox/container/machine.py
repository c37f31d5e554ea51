"""A machine is one container that lasts for a whole answer, and in which any file may change."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from evals.providers.errors import ProviderError
from evals.sandbox import limits
from evals.sandbox.container import options
from evals.sandbox.container.attached import PRELUDE, WITH_ERRORS, follow
from evals.sandbox.container.engine import despite_races, the_engine, why_no_engine
from evals.sandbox.container.names import SNAPSHOTS, new_name
from evals.sandbox.container.sidecar import sidecar
from evals.sandbox.folders import HOME_PATH, folders_in
from evals.sandbox.interface import CommandResult, HostedResult, Hosting
from evals.sandbox.process_monitor import Watch, end_of
from evals.sandbox.toolchain import Toolchain

PROCESSES = 1024
SECONDS_FOR_A_SNAPSHOT = 1800
SECONDS_BETWEEN_COUNTS = 5
# Its root needs these to own and change files, and for a package manager to drop its rights.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
# The container ends when our end of its standard input closes, however this process dies.
_UNTIL_WE_END = "pwd; while read -r _; do :; done"


class Fitting(NamedTuple):
    """This is what a machine is started with."""

    image_id: str
    memory_bytes: int
    # These can be read, by their paths inside.
    read_only: Mapping[str, Path]
    environment: Mapping[str, str]
    # Without these, the image's own are used.
    user: str = ""
    workdir: str = ""
    has_network: bool = False
    # Podman gives root's capabilities to any user, for whom no file's permissions would then hold.
    has_capabilities: bool = True
    # These are another machine's, each with its path inside.
    volumes: tuple[tuple[str, str], ...] = ()


class Machine:
    """It starts with its first command, since a hosted program needs one that is fitted for it."""

    toolchain = Toolchain()

    def __init__(self, fitting: Fitting) -> None:
        self.fitting = fitting
        self.engine = the_engine()
        self.name = new_name()
        # These are the paths that are not its own.
        self.mounted = list(fitting.read_only)
        self._workdir = ""
        self._lifetime = ExitStack()

    def close(self) -> None:
        self._lifetime.close()

    def why_unavailable(self) -> str:
        return why_no_engine()

    def why_unable_to_host(self) -> str:
        return why_no_engine()

    @property
    def workdir(self) -> str:
        self.start()
        return self._workdir

    def run(
        self, words: Sequence[str], home: Path, seconds: float, given: bytes = b""
    ) -> CommandResult:
        self.start()
        watch = Watch(seconds, seconds_between_counts=SECONDS_BETWEEN_COUNTS)
        return self._execute(PRELUDE + WITH_ERRORS, words, home, watch, given, {}).command

    def host(self, words: Sequence[str], home: Path, hosting: Hosting) -> HostedResult:
        assert not self._workdir
        network = self._lifetime.enter_context(sidecar(hosting))
        self.mounted += [HOME_PATH, *hosting.read_only]
        self._start(network, list(options.hosted_mounts(hosting.read_only)))
        watch = Watch(math.inf, limits.EVENT_BYTES, SECONDS_BETWEEN_COUNTS, hosting.stop)
        environment = {"HOME": HOME_PATH, **hosting.environment}
        return self._execute(PRELUDE, words, home, watch, hosting.standard_input, environment)

    def as_root(self, script: str) -> None:
        self.start()
        self.engine.call("exec", "--user=0", self.name, "sh", "-c", script)

    def put(self, files: Mapping[str, bytes]) -> None:
        """The files are given by their paths from its root, and any of them may be run."""
        self.start()
        # Podman sometimes fails on an archive from its standard input.
        with TemporaryDirectory() as name:
            for path, data in files.items():
                (file := Path(name, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            for each in Path(name).rglob("*"):
                each.chmod(0o755)
            for top in Path(name).iterdir():
                self.engine.call("cp", str(top), f"{self.name}:/")

    def hand_over_volumes(self) -> tuple[tuple[str, str], ...]:
        """A snapshot leaves out what the image declares a volume, so its machine must share that.

        This one's processes are ended, as they could otherwise still write there.
        """
        self.start()
        mounts = json.loads(self.engine.call("inspect", "--format", "{{json .Mounts}}", self.name))
        volumes = [each for each in mounts or () if each["Type"] == "volume"]
        if volumes:
            self._end_all()
        return tuple((each["Name"], each["Destination"]) for each in volumes)

    @contextmanager
    def snapshot(self) -> Iterator[str]:
        """Give an image of its files as they are now. None of its processes is part of that."""
        self.start()
        reference = f"{SNAPSHOTS}:{new_name()}"
        self.engine.call("commit", self.name, reference, seconds=SECONDS_FOR_A_SNAPSHOT)
        try:
            yield reference
        finally:
            with suppress(ProviderError):
                self.engine.call("rmi", "--force", "--no-prune", reference)

    def start(self) -> None:
        if not self._workdir:
            self._start("" if self.fitting.has_network else options.NO_NETWORK, [])

    def _start(self, network: str, mounts: Sequence[str]) -> None:
        fitting = self.fitting
        arguments = [
            *options.confined(self.name, network, fitting.memory_bytes, PROCESSES),
            *(f"--cap-add={name}" for name in _CAPABILITIES if fitting.has_capabilities),
            *(options.mount(path, inside) for inside, path in fitting.read_only.items()),
            *(f"--volume={name}:{inside}" for name, inside in fitting.volumes),
            *(*mounts, *options.variables(fitting.environment)),
            *([f"--user={fitting.user}"] if fitting.user else []),
            *([f"--workdir={fitting.workdir}"] if fitting.workdir else []),
            *("--entrypoint=sh", fitting.image_id, "-c", _UNTIL_WE_END),
        ]
        despite_races(partial(self._attach, arguments))

    def _attach(self, arguments: Sequence[str]) -> None:
        with TemporaryFile() as errors:
            process = self.engine.attached(arguments, errors)
            self._lifetime.enter_context(process)
            self._lifetime.callback(process.kill)
            self._lifetime.callback(self.engine.remove, self.name)
            assert process.stdout
            if not (workdir := os.fsdecode(process.stdout.readline().rstrip(b"\n"))):
                raise self.engine.failure(end_of(errors))
        self._workdir = workdir

    def _execute(
        self,
        prelude: str,
        words: Sequence[str],
        home: Path,
        watch: Watch,
        given: bytes,
        environment: Mapping[str, str],
    ) -> HostedResult:
        flags = ["--interactive", *options.variables(environment)]
        arguments = ["exec", *flags, self.name, "sh", "-c", f'{prelude}exec "$@"', "sh", *words]
        with TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            return follow(self.engine, arguments, watch, folders_in(home)[0], self._end_all, stdin)

    def _end_all(self) -> None:
        """No engine can end one command of a container, so all but its first process are ended."""
        self.engine.call("exec", self.name, "sh", "-c", "kill -9 -1; true")
