"""One container lasts for a whole answer and its tests, as in Harbor's tasks."""

import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace.changes import Changes
from evals.workspace.container import options
from evals.workspace.container.attached import WITH_ERRORS, follow
from evals.workspace.container.changes import changes_in
from evals.workspace.container.engine import despite_races, the_engine, why_no_engine
from evals.workspace.container.images import defaults_of, image_id
from evals.workspace.container.names import new_name
from evals.workspace.container.sidecar import sidecar
from evals.workspace.container.storage import Storage
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.interface import FileContent, Hosting, Outlet, PathError, Workspace
from evals.workspace.network.proxy import Proxy, proxy_variables
from evals.workspace.network.router import Router, Taker
from evals.workspace.processes import CommandResult, Supervision, end_of, launched
from evals.workspace.spec import WorkspaceSpec
from evals.workspace.surroundings import CERTIFICATES_PATH, OUTLET_PORT, mounts_for
from evals.workspace.toolchain import Toolchain

PROCESSES = 4096
SECONDS_FOR_A_FILE = 60
SECONDS_FOR_AN_ENTRYPOINT = 10
TEST_RESULTS = "/logs/verifier"
# These are Docker's usual ones, without those for making devices and raw packets.
_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
# The container ends when our end of its standard input closes, however this process dies.
_UNTIL_WE_END = f"""mkdir -p -m 777 /logs/agent /logs/artifacts {TEST_RESULTS}
mkdir -p "$0" && cd "$0" && pwd && while read -r _; do :; done"""
# What is written here is no part of the container's changes.
_NOTES = "/dev/shm/.skilleval"
# An entrypoint ends by running its arguments, which shows that its services have been started.
_AFTER_THE_ENTRYPOINT = f": >{_NOTES}-started; exec sleep infinity"
# The first line is a file's size, and empty for a folder.
_READ = 'if [ -d "$1" ]; then echo; ls -Ap -- "$1"; else wc -c <"$1" && head -c "$2" -- "$1"; fi'
_WRITE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'


class PersistentContainer(Workspace):
    """It starts with its first command, since a hosted program needs mounts of its own."""

    # The image keeps its own home, and that may be /home/agent.
    hosted_home = "/opt/client-home"

    def __init__(self, spec: WorkspaceSpec, home: Path, skill_folders: Mapping[str, str]) -> None:
        super().__init__(spec, home, skill_folders)
        assert spec.persistent
        self._settings = settings = spec.persistent
        self._engine, self._name = the_engine(), new_name()
        self._image = image_id(spec.sandbox.image)
        self._defaults = defaults_of(self._image)
        self._storage = Storage(self._name, settings.storage_mb)
        self._user, self._variables = settings.user, dict[str, str]()
        self._proxy = None if spec.hosts is None else Proxy(spec.hosts, settings.only_hosts)
        self._gateway: Taker = socket.socket.close
        self._has_an_outlet = spec.hosts is not None or spec.hosts_for_tests is not None
        # A task's own text and settings may name the places to which its image copied its skills.
        copies = {
            f"{place}/{name}": folder
            for place in settings.skill_places
            for name, folder in skill_folders.items()
            if "/" not in name and name.strip(".")
        }
        self.skill_aliases = {inside: f"{SKILLS_PATH}/{each}" for inside, each in copies.items()}
        self.skill_aliases |= dict.fromkeys(settings.skill_places, SKILLS_PATH)
        for folder in copies.values():
            (self.skills / folder).mkdir(exist_ok=True)
        shown = {SKILLS_PATH: self.skills} | {at: self.skills / each for at, each in copies.items()}
        shown |= {m.inside: m.path for m in mounts_for(spec, home, has_a_proxy=self._has_an_outlet)}
        self._mounted = list(shown)
        self._mounts = [options.mount(path, inside) for inside, path in shown.items()]
        self._workdir = ""
        self._numbers = count()
        self._lifetime = ExitStack()

    @classmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        return why_no_engine()

    @property
    def refused_hosts(self) -> frozenset[str]:
        return frozenset(self._proxy.refused if self._proxy else ())

    def close(self) -> None:
        self._lifetime.close()

    def run(self, words: Sequence[str], seconds: float) -> CommandResult:
        return self._measured(words, Supervision(seconds), b"", {}, WITH_ERRORS)

    def host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        assert not self._workdir
        self._gateway, self._has_an_outlet = hosting.outlet.on_connection, True
        own = hosting.own_folders
        self._mounted += [self.hosted_home, *hosting.read_only]
        self._mounts += options.hosted_mounts(self.hosted_home, hosting.read_only, own.values())
        supervision = Supervision.of_a_hosted_program(hosting.stop, hosting.on_output)
        environment = {**own, **hosting.environment}
        return self._measured(words, supervision, hosting.standard_input, environment)

    def has(self, path: str) -> bool:
        return not self._briefly('[ -e "$1" ]', path).exit_code

    def read(self, path: str, most_bytes: int) -> FileContent | list[str]:
        size, _, content = self._on_a_file(_READ, path, str(most_bytes)).partition(b"\n")
        if not size:
            return content.decode(errors="replace").splitlines()
        if not size.strip().isdigit():
            raise PathError(f"{path} cannot be read.")
        return FileContent(content, int(size))

    def write(self, path: str, data: bytes) -> None:
        self._on_a_file(_WRITE, path, given=data)

    def put(self, files: Mapping[str, bytes]) -> None:
        """The files are given by their paths from the container's root, and any may be run."""
        # Podman sometimes fails on an archive from its standard input.
        with TemporaryDirectory() as name:
            for path, data in files.items():
                (file := Path(name, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            for each in Path(name).rglob("*"):
                each.chmod(0o755)
            for top in Path(name).iterdir():
                self._engine.call("cp", str(top), f"{self.container}:/")

    def changes(self, most_bytes: int) -> Changes:
        container = self.container
        return changes_in(container, self._image, self._workdir, self._mounted, most_bytes)

    @contextmanager
    def for_tests(self) -> Iterator["PersistentContainer"]:
        """What the answer left running goes on. The tests have their own user and hosts."""
        settings, hosts = self._settings, self.spec.hosts_for_tests
        # An answer may have left a result where the real one goes.
        clearing = f"mkdir -p -m 777 {TEST_RESULTS}; cd {TEST_RESULTS} && rm -rf reward.* ctrf.json"
        self._engine.call("exec", self.container, "sh", "-c", f"{clearing}; true")
        self._user, self._variables = settings.tests_user, settings.tests_environment
        self._proxy = None if hosts is None else Proxy(hosts, settings.tests_only_hosts)
        self._gateway = socket.socket.close
        self._storage.begin_anew()
        yield self

    @property
    def container(self) -> str:
        """The name of its container, which is running by then."""
        if not self._workdir:
            outlet = Outlet(
                OUTLET_PORT, Router(proxy=self._to_proxy, gateway=self._to_gateway).take
            )
            network = options.NO_NETWORK
            if self._has_an_outlet:
                network = self._lifetime.enter_context(sidecar(outlet))
            despite_races(partial(self._attach, self._arguments(network)))
            self._start_services()
        return self._name

    def _to_proxy(self, connection: socket.socket) -> None:
        (self._proxy.serve if self._proxy else socket.socket.close)(connection)

    def _to_gateway(self, connection: socket.socket) -> None:
        self._gateway(connection)

    def _arguments(self, network: str) -> list[str]:
        settings = self._settings
        cpus = min(settings.cpus, self._engine.cpus)
        return [
            *options.confined(self._name, network, settings.memory_mb * MB, PROCESSES),
            *(f"--cap-add={name}" for name in _CAPABILITIES),
            *([f"--cpus={cpus:g}"] if cpus else []),
            *(*self._mounts, *options.variables(settings.environment)),
            # Podman would give these capabilities to any other user who was named here.
            *("--user=0", "--entrypoint=sh", self._image),
            *("-c", _UNTIL_WE_END, settings.workdir or "."),
        ]

    def _attach(self, arguments: Sequence[str]) -> None:
        with TemporaryFile() as errors:
            process = self._engine.attached(arguments, errors)
            self._lifetime.enter_context(process)
            self._lifetime.callback(process.kill)
            self._lifetime.callback(self._engine.remove, self._name)
            assert process.stdout
            if not (workdir := os.fsdecode(process.stdout.readline().rstrip(b"\n"))):
                raise self._engine.failure(end_of(errors))
        self._workdir = workdir

    def _start_services(self) -> None:
        """The entrypoint is not the first process, as that one must end when we do."""
        settings = self._settings
        if entrypoint := self._defaults.entrypoint:
            words = [*entrypoint, "sh", "-c", _AFTER_THE_ENTRYPOINT]
            self._engine.call("exec", "--detach", *self._as("", {}), self._name, *words)
            self._wait_for(f"[ -e {_NOTES}-started ]", SECONDS_FOR_AN_ENTRYPOINT)
        check, seconds = settings.health_check, settings.health_seconds
        if check and not self._wait_for(check, seconds):
            raise ProviderError(f"Its health check did not pass in {seconds:g} seconds.")

    def _wait_for(self, command: str, seconds: float) -> bool:
        shell = 'until bash -c "$0"; do sleep 0.2; done'
        result = self._execute(["sh", "-c", shell, command], Supervision(seconds), self._as("", {}))
        return not (result.exit_code or result.limit_met)

    def _as(self, user: str, variables: Mapping[str, str]) -> list[str]:
        """Give the flags for a process. Without a `user`, the image's own counts."""
        proxy = proxy_variables(OUTLET_PORT, CERTIFICATES_PATH) if self._proxy else {}
        user = user or self._defaults.user or "0"
        return [f"--user={user}", *options.variables({**variables, **proxy})]

    def _on_a_file(self, script: str, path: str, *more: str, given: bytes = b"") -> bytes:
        if "\0" in path:
            raise PathError("The path holds a NUL.")
        result = self._briefly(script, path, *more, given=given)
        if result.exit_code or result.limit_met:
            raise PathError(result.text.strip()[-500:] or f"{path} cannot be used.")
        return result.output

    def _briefly(self, script: str, *arguments: str, given: bytes = b"") -> CommandResult:
        """Files are read and written inside, so that the container's own user's rights hold."""
        words, flags = ["sh", "-c", script, "sh", *arguments], self._as(self._user, {})
        return self._execute(words, Supervision(SECONDS_FOR_A_FILE), flags, given, WITH_ERRORS)

    def _measured(
        self,
        words: Sequence[str],
        supervision: Supervision,
        given: bytes,
        environment: Mapping[str, str],
        preamble: str = "",
    ) -> CommandResult:
        flags = self._as(self._user, {**self._variables, **environment})
        supervision = supervision._replace(excess=self._storage.excess)
        result = self._execute(words, supervision, flags, given, preamble + self._storage.ulimit)
        # A command that wrote too large a file has failed.
        self.limit_met = self._storage.excess(at_once=bool(result.exit_code))
        return result._replace(limit_met=result.limit_met or self.limit_met)

    def _execute(
        self,
        words: Sequence[str],
        supervision: Supervision,
        flags: Sequence[str],
        given: bytes = b"",
        preamble: str = "",
    ) -> CommandResult:
        """No engine can end one command, so each notes the process group that it leads."""
        container, note = self.container, f"{_NOTES}-{next(self._numbers)}"
        command = launched(words, f'echo $$ >{note}; {preamble}exec "$@"')
        arguments = ["exec", "--interactive", f"--workdir={self._workdir}", *flags, container]
        ending = f"read -r group <{note} && kill -9 -$group; true"
        end = partial(self._engine.call, "exec", container, "sh", "-c", ending)
        with TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            return follow(
                self._engine, [*arguments, "sh", *command], supervision, self.root, end, stdin
            )
