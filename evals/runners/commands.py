"""The run_command tool: which commands run, where, and what the model is told."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.runners import limits, sandbox
from evals.runners.files import ToolError
from evals.runners.rules import Rules, why_forbidden
from evals.runners.watching import ENVIRONMENT, CommandResult, watch
from evals.runners.workspace import SKILLS_PATH, WORKSPACE_PATH, Workspace, folders_in

MAX_COMMAND_BYTES = 64_000
_OPERATORS = {"|", "||", "&", "&&", ";", "<", "<<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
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


def what_may_run(rules: Rules) -> str:
    if not rules.programs:
        return "No command is allowed in this task."
    return f"The allowed programs are: {', '.join(rules.programs)}."


def run_command(command: str, workspace: Workspace, rules: Rules, seconds: float) -> str:
    words, home = _allowed_words(command, rules), workspace.home
    outcome = (sandbox.run if rules.sandboxed else _run_unconfined)(words, home, seconds)
    workspace.unlock()
    if shutil.disk_usage(home).free < MB:
        raise ProviderError("The disk that holds the agent's workspace is full.")
    output = outcome.output.decode(errors="replace").replace(str(home), "")
    output = limits.shortened(output, limits.OUTPUT_CHARACTERS)
    if outcome.limit_met:
        raise ToolError(f"Stopped at the limit of {outcome.limit_met}.\n{output}")
    return f"Exit code {outcome.exit_code}\n{output}"


def _allowed_words(command: str, rules: Rules) -> list[str]:
    if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError("The command is too long, or holds a NUL.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {error}.") from error
    if not words:
        raise ToolError("The command is empty.")
    if words[0] not in rules.programs:
        reason = why_forbidden(words[0]) or f"`{words[0]}` is not allowed"
        raise ToolError(f"{reason}. {what_may_run(rules)}")
    if not _OPERATORS.isdisjoint(words):
        raise ToolError("There is no shell: give one program, without pipes or redirection.")
    if rules.sandboxed and sandbox.unavailable():
        raise ToolError("Commands are refused, because this machine has no sandbox.")
    return words


def _run_unconfined(words: list[str], home: Path, seconds: float) -> CommandResult:
    root, scratch = folders_in(home)[0], home / "tmp"
    scratch.mkdir(exist_ok=True)
    folders = (f"{WORKSPACE_PATH}/", f"{SKILLS_PATH}/")
    words = [f"{home}{word}" if f"{word}/".startswith(folders) else word for word in words]
    caps = (str(limits.MEMORY_BYTES), str(limits.FILE_BYTES))
    path = os.environ.get("PATH", os.defpath)
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _LAUNCHER, *caps, *words],
        env=ENVIRONMENT | {"PATH": path, "HOME": str(scratch), "TMPDIR": str(scratch)},
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        return watch(process, home, seconds)
