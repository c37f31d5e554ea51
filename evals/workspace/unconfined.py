"""The opt-out of `--no-sandbox`: a command runs on the host, though within the same limits."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from evals.workspace.folders import PROGRAMS_FOLDER, SKILLS_PATH, WORKSPACE_PATH
from evals.workspace.host_folder import HostFolder
from evals.workspace.network.router import listening
from evals.workspace.processes import (
    COMMAND_ENVIRONMENT,
    CommandResult,
    Supervision,
    launched,
    shell_limits,
    supervise,
)
from evals.workspace.surroundings import PORT_VARIABLE
from evals.workspace.toolchain import Toolchain


class Unconfined(HostFolder):
    @classmethod
    def why_unavailable(cls, toolchain: Toolchain) -> str:
        return ""

    def _run(self, words: Sequence[str], supervision: Supervision) -> CommandResult:
        if not (programs := self.home / PROGRAMS_FOLDER).exists():
            return self._start(words, supervision, {})
        with listening(self.router()) as port:
            bridging = {"SKILLEVAL_PROGRAMS": str(programs), PORT_VARIABLE: str(port)}
            return self._start(words, supervision, bridging)

    def _start(
        self, words: Sequence[str], supervision: Supervision, variables: dict[str, str]
    ) -> CommandResult:
        home, scratch = self.home, self.home / "tmp"
        scratch.mkdir(exist_ok=True)
        folders = (f"{WORKSPACE_PATH}/", f"{SKILLS_PATH}/")
        words = [f"{home}{word}" if f"{word}/".startswith(folders) else word for word in words]
        path = self.spec.toolchain.search_path(os.environ.get("PATH", os.defpath))
        if words[0] == "python" and not shutil.which("python", path=path):
            words = ["python3", *words[1:]]
        own = {"PATH": path, "HOME": str(scratch), "TMPDIR": str(scratch)}
        with subprocess.Popen(
            ["/bin/sh", *launched(words, f'{shell_limits()}exec "$@"')],
            env=COMMAND_ENVIRONMENT | own | dict(self.spec.variables) | variables,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            return supervise(process, home, supervision)
