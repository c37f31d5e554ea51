"""The opt-out of `--no-sandbox`: a command runs on the host, though within the same limits."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from evals.sandbox import limits
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH, folders_in
from evals.sandbox.interface import COMMAND_ENVIRONMENT, CommandResult
from evals.sandbox.process_monitor import Watch, supervise
from evals.sandbox.toolchain import Toolchain

# `preexec_fn` is unsafe among threads, and macOS has no prlimit and may refuse a memory limit.
_LAUNCHER = """
import contextlib, os, resource, signal, sys
_, memory, size, *words = sys.argv
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
for limit, cap in ((resource.RLIMIT_DATA, int(memory)), (resource.RLIMIT_FSIZE, int(size))):
    with contextlib.suppress(ValueError):
        resource.setrlimit(limit, (cap, cap))
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
try:
    os.execvp(words[0], words)
except OSError as error:
    sys.exit(f"failed to execute {words[0]}: {error.strerror}")
"""


class Unconfined:
    def __init__(self, toolchain: Toolchain | None = None) -> None:
        self.toolchain = toolchain or Toolchain()

    def why_unavailable(self) -> str:
        return ""

    def run(self, words: Sequence[str], home: Path, seconds: float) -> CommandResult:
        root, _ = folders_in(home)
        scratch = home / "tmp"
        scratch.mkdir(exist_ok=True)
        folders = (f"{WORKSPACE_PATH}/", f"{SKILLS_PATH}/")
        words = [f"{home}{word}" if f"{word}/".startswith(folders) else word for word in words]
        caps = (str(limits.MEMORY_BYTES), str(limits.FILE_BYTES))
        path = self.toolchain.search_path(os.environ.get("PATH", os.defpath))
        if words[0] == "python" and not shutil.which("python", path=path):
            words = ["python3", *words[1:]]
        with subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, *caps, *words],
            env=COMMAND_ENVIRONMENT | {"PATH": path, "HOME": str(scratch), "TMPDIR": str(scratch)},
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            return supervise(process, home, Watch(seconds))
