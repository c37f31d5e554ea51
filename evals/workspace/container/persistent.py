"""One container lasts for a whole answer, and any of its files may change, as in Harbor's tasks."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace.changes import Changes
from evals.workspace.container import options
from evals.workspace.container.attached import WITH_ERRORS, follow
from evals.workspace.container.changes import changes_in
from evals.workspace.container.engine import despite_races, the_engine, why_no_engine
from evals.workspace.container.images import image_id, runs_as_root
from evals.workspace.container.names import SNAPSHOTS, new_name
from evals.workspace.container.sidecar import sidecar
from evals.workspace.folders import HOME_PATH, SKILLS_PATH
from evals.workspace.interface import FileContent, Hosting, PathError, Workspace
from evals.workspace.processes import CommandResult, Supervision, end_of, launched
from evals.workspace.spec import WorkspaceSpec
from evals.workspace.toolchain import Toolchain

PROCESSES = 1024
SECONDS_FOR_A_FILE = 60
SECONDS_FOR_A_SNAPSHOT = 1800
TEST_RESULTS = "/logs/verifier"
# Its root needs these to own and change files, and for a package manager to drop its rights.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
# The container ends when our end of its standard input closes, however this process dies.
_UNTIL_WE_END = "pwd; while read -r _; do :; done"
# The first line is a file's size, and empty for a folder.
_READ = 'if [ -d "$1" ]; then echo; ls -Ap -- "$1"; else wc -c <"$1" && head -c "$2" -- "$1"; fi'
_WRITE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'
# An answer may have left a reward, or tests of its own, where the real ones go.
_CLEAN_START = f"rm -rf /tests {TEST_RESULTS} && mkdir -p -m 777 {TEST_RESULTS}"


class PersistentContainer(Workspace):
    """It starts with its first command, since a hosted program needs mounts of its own."""

    def __init__(self, spec: WorkspaceSpec, home: Path, skill_folders: Mapping[str, str]) -> None:
        super().__init__(spec, home, skill_folders)
        assert spec.persistent
        self._settings = spec.persistent
        self._skill_folders = skill_folders
        self._engine, self._name = the_engine(), new_name()
        self._image = image_id(spec.sandbox.image)
        # Podman gives root's capabilities to any user, for whom no file's permissions would hold.
        self._has_capabilities = runs_as_root(self._image, self._settings.user)
        self._network = options.NO_NETWORK
        # A task's own text and settings may name the places to which its image copied its skills.
        copies = {
            f"{place}/{name}": folder
            for place in self._settings.skill_places
            for name, folder in skill_folders.items()
            if "/" not in name and name.strip(".")
        }
        self.skill_aliases = {inside: f"{SKILLS_PATH}/{each}" for inside, each in copies.items()}
        self.skill_aliases |= dict.fromkeys(self._settings.skill_places, SKILLS_PATH)
        self._mounted = [SKILLS_PATH, *copies]
        self._mounts = [options.mount(self.skills, SKILLS_PATH)]
        for inside, folder in copies.items():
            (self.skills / folder).mkdir(exist_ok=True)
            self._mounts.append(options.mount(self.skills / folder, inside))
        self._workdir = ""
        self._lifetime = ExitStack()

    @classmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        return why_no_engine()

    def close(self) -> None:
        self._lifetime.close()

    def run(self, words: Sequence[str], seconds: float, given: bytes = b"") -> CommandResult:
        command = launched(words, f'{WITH_ERRORS}exec "$@"')
        return self._execute(command, Supervision(seconds), given, {})

    def host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        assert not self._workdir
        self._network = self._lifetime.enter_context(sidecar(hosting.outlet))
        self._mounted += [HOME_PATH, *hosting.read_only]
        self._mounts += options.hosted_mounts(hosting.read_only)
        supervision = Supervision.of_a_hosted_program(hosting.stop, hosting.on_output)
        environment = {"HOME": HOME_PATH, **hosting.environment}
        return self._execute(launched(words), supervision, hosting.standard_input, environment)

    def has(self, path: str) -> bool:
        return not self.run(["sh", "-c", '[ -e "$0" ]', path], SECONDS_FOR_A_FILE).exit_code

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
        """The tests run on a snapshot, as they may have another user and a network."""
        settings = self._settings
        own = {
            "environment": settings.environment | settings.tests_environment,
            "user": settings.tests_user or ("0" if settings.user else ""),
        }
        volumes = self._hand_over_volumes()
        with self._snapshot() as image:
            sandbox = self.spec.sandbox.model_copy(update={"image": image})
            spec = replace(self.spec, sandbox=sandbox, persistent=settings.model_copy(update=own))
            with closing(PersistentContainer(spec, self.home, self._skill_folders)) as copy:
                copy._has_capabilities = True
                copy._network = "" if settings.tests_have_network else options.NO_NETWORK
                copy._mounts += volumes
                self._engine.call("exec", "--user=0", copy.container, "sh", "-c", _CLEAN_START)
                yield copy

    @property
    def container(self) -> str:
        """The name of its container, which is running by then."""
        if not self._workdir:
            despite_races(partial(self._attach, self._arguments()))
        return self._name

    def _hand_over_volumes(self) -> list[str]:
        """A snapshot leaves out what the image declares a volume, so its container must share that.

        This one's processes are ended, as they could otherwise still write there.
        """
        listed = self._engine.call("inspect", "--format", "{{json .Mounts}}", self.container)
        volumes = [each for each in json.loads(listed) or () if each["Type"] == "volume"]
        if volumes:
            self._end_all()
        return [f"--volume={each['Name']}:{each['Destination']}" for each in volumes]

    @contextmanager
    def _snapshot(self) -> Iterator[str]:
        reference = f"{SNAPSHOTS}:{new_name()}"
        self._engine.call("commit", self.container, reference, seconds=SECONDS_FOR_A_SNAPSHOT)
        try:
            yield reference
        finally:
            with suppress(ProviderError):
                self._engine.call("rmi", "--force", "--no-prune", reference)

    def _arguments(self) -> list[str]:
        settings = self._settings
        return [
            *options.confined(self._name, self._network, settings.memory_mb * MB, PROCESSES),
            *(f"--cap-add={name}" for name in _CAPABILITIES if self._has_capabilities),
            *(*self._mounts, *options.variables(settings.environment)),
            *([f"--user={settings.user}"] if settings.user else []),
            *([f"--workdir={settings.workdir}"] if settings.workdir else []),
            *("--entrypoint=sh", self._image, "-c", _UNTIL_WE_END),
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

    def _on_a_file(self, script: str, path: str, *more: str, given: bytes = b"") -> bytes:
        """Files are read and written inside, so that the container's own user's rights hold."""
        if "\0" in path:
            raise PathError("The path holds a NUL.")
        result = self.run(["sh", "-c", script, "sh", path, *more], SECONDS_FOR_A_FILE, given)
        if result.exit_code or result.limit_met:
            raise PathError(result.text.strip()[-500:] or f"{path} cannot be used.")
        return result.output

    def _execute(
        self,
        command: Sequence[str],
        supervision: Supervision,
        given: bytes,
        environment: Mapping[str, str],
    ) -> CommandResult:
        flags = ["--interactive", *options.variables(environment)]
        arguments = ["exec", *flags, self.container, "sh", *command]
        with TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            return follow(self._engine, arguments, supervision, self.root, self._end_all, stdin)

    def _end_all(self) -> None:
        """No engine can end one command of a container, so all but its first process are ended."""
        self._engine.call("exec", self._name, "sh", "-c", "kill -9 -1; true")
