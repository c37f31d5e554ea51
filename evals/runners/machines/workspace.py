"""A machine as an answer's workspace. Its tools run inside, as the machine's own user."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.runners.agent import file_tools, limits
from evals.runners.agent.changes import Change
from evals.runners.agent.workspace import Workspace, own_home
from evals.runners.answers import Answer, UncheckedError
from evals.runners.machines.changes import before_and_after
from evals.runners.machines.reward import run_tests
from evals.runners.prompts import folder_names
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError
from evals.sandbox.container.images import image_id, runs_as_root
from evals.sandbox.container.machine import Fitting, Machine
from evals.sandbox.folders import SKILLS_PATH, folders_in
from judges.tasks import MachineSettings, Task

SECONDS_FOR_A_FILE = 60
_READ = f"""if [ -d "$1" ]; then echo folder; ls -Ap -- "$1"
else echo file; head -c {limits.KEPT_BYTES + 1} -- "$1"; fi"""
_WRITE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'


class MachineWorkspace(Workspace):
    # Only the machine itself has all that its commands did, so they are never replayed.
    is_replayable = False

    def __init__(
        self,
        home: Path,
        task: Task,
        skill_files: Mapping[str, bytes],
        skill_names: Sequence[str],
        test_files: Mapping[str, bytes],
    ) -> None:
        super().__init__(home, {}, skill_files)
        assert task.environment and task.environment.machine
        self.settings: MachineSettings = task.environment.machine
        self._task, self._test_files = task, test_files
        self._start, self._known = {}, {}
        # A task's own text and settings may name the places to which its image copied its skills.
        self._copies = {
            f"{place}/{name}": folder
            for place in self.settings.skill_places
            for name, folder in zip(skill_names, folder_names(skill_names), strict=True)
            if "/" not in name and name.strip(".")
        }
        for folder in self._copies.values():
            (self.skills / folder).mkdir(exist_ok=True)
        mounts = {inside: self.skills / folder for inside, folder in self._copies.items()}
        image = image_id(task.environment.reference)
        self.machine = Machine(
            Fitting(
                image_id=image,
                memory_bytes=self.settings.memory_mb * MB,
                read_only={SKILLS_PATH: folders_in(home)[1], **mounts},
                environment=self.settings.environment,
                user=self.settings.user,
                workdir=self.settings.workdir,
                has_capabilities=runs_as_root(image, self.settings.user),
            )
        )

    def sandbox_under(self, rules: Rules) -> Machine:
        return self.machine

    def host_under(self, rules: Rules) -> Machine:
        return self.machine

    def with_usual_paths(self, text: str) -> str:
        for inside, folder in self._copies.items():
            text = re.sub(rf"{re.escape(inside)}(?![\w-])", f"{SKILLS_PATH}/{folder}", text)
        for place in self.settings.skill_places:
            text = re.sub(rf"{re.escape(place)}(?![\w-])", SKILLS_PATH, text)
        return text

    def has(self, path: str) -> bool:
        is_there = ["sh", "-c", '[ -e "$1" ]', "sh", path]
        return self.machine.run(is_there, self.home, SECONDS_FOR_A_FILE).exit_code == 0

    def read_file(self, path: str) -> str:
        kind, _, content = self._on_a_file(_READ, path).partition(b"\n")
        text = content.decode(errors="replace")
        if kind == b"folder":
            return limits.shortened(text.strip(), limits.OUTPUT_CHARACTERS) or "(no files)"
        is_cut = len(text) > limits.READ_CHARACTERS
        rest = f"{file_tools.CUT_MARK} the file is longer]" if is_cut else ""
        return text[: limits.READ_CHARACTERS] + rest or "(an empty file)"

    def write_file(self, path: str, content: str) -> str:
        self._on_a_file(_WRITE, path, data := content.encode())
        return f"Wrote {len(data):,} bytes to {path}."

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        kind, _, content = self._on_a_file(_READ, path).partition(b"\n")
        if kind == b"folder" or len(content) > limits.KEPT_BYTES:
            raise ToolError(f"{path} is no file of up to {limits.KEPT_BYTES:,} bytes.")
        self.write_file(path, file_tools.edited(path, content, old_text, new_text))
        return f"Edited {path}."

    def unlock(self) -> None:
        """Its permissions are its own affair."""

    def take_changes(self, most_bytes: int = limits.KEPT_BYTES) -> tuple[list[Change], str]:
        return [], ""

    def finish(self) -> None:
        self._start, self._known = before_and_after(self.machine)

    def tested(self, answer: Answer) -> Answer:
        assert self._task.verify
        try:
            check = run_tests(
                self.machine, self.settings, self._task.verify, self._test_files, self.home
            )
        except ProviderError as error:
            raise UncheckedError(str(error), answer) from error
        return answer.model_copy(update={"test_result": check})

    def _on_a_file(self, script: str, path: str, given: bytes = b"") -> bytes:
        if "\0" in path:
            raise ToolError("The path holds a NUL.")
        words = ["sh", "-c", script, "sh", posixpath.join(self.machine.workdir, path)]
        result = self.machine.run(words, self.home, SECONDS_FOR_A_FILE, given)
        if result.exit_code or result.limit_met:
            said = result.output.decode(errors="replace").removeprefix("file\n").strip()
            raise ToolError(said[-500:] or f"{path} cannot be used.")
        return result.output


@contextmanager
def new_machine(
    task: Task,
    skill_files: Mapping[str, bytes],
    skill_names: Sequence[str],
    test_files: Mapping[str, bytes],
) -> Iterator[MachineWorkspace]:
    with own_home() as home:
        workspace = MachineWorkspace(home, task, skill_files, skill_names, test_files)
        with closing(workspace.machine):
            yield workspace
