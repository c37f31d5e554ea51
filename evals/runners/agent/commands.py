"""The run_command tool, and how its results are read back."""

import re
import shlex
import shutil
from typing import NamedTuple

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.providers.messages import ToolResult
from evals.runners.agent import limits
from evals.runners.agent.toolsets import what_may_run
from evals.runners.agent.workspace import Workspace
from evals.runners.rules import Rules
from evals.runners.tool_loop import ToolError

MAX_COMMAND_BYTES = 64_000
_OPERATORS = {"|", "||", "&", "&&", ";", "<", "<<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
STOPPED = "Stopped at the limit of"
_NO_SANDBOX = "Commands are refused, because this machine has no sandbox."
# Every sandbox's launcher says this. Stored results hold only the text.
_MISSING_PROGRAM = re.compile(r"Exit code \d+\n(prlimit: )?failed to execute \S+: No such file")
_MISSING_IN_A_SHELL = re.compile(r"(?m)^bash: (?:line \d+: )?(\S+): command not found$")


class Ending(NamedTuple):
    output: str
    exit_code: int
    limit_met: str

    def as_told(self) -> str:
        """Give what the model is told, or raise it as an error."""
        output = limits.shortened(self.output, limits.OUTPUT_CHARACTERS)
        if self.limit_met:
            raise ToolError(f"{STOPPED} {self.limit_met}.\n{output}")
        return f"Exit code {self.exit_code}\n{output}"


def run_command(command: str, workspace: Workspace, rules: Rules, seconds: float) -> Ending:
    words = _allowed_words(command, rules)
    sandbox = workspace.sandbox_under(rules)
    if sandbox.why_unavailable():
        raise ToolError(_NO_SANDBOX)
    home = workspace.home
    result = sandbox.run(words, home, seconds)
    workspace.unlock()
    if shutil.disk_usage(home).free < MB:
        raise ProviderError("The disk that holds the agent's workspace is full.")
    output = result.output.decode(errors="replace").replace(str(home), "")
    return Ending(output, result.exit_code, result.limit_met)


def was_started(result: ToolResult) -> bool:
    """Say of a command's result whether its program ran, to whatever end."""
    has_ended = not result.is_error or result.text.startswith(STOPPED)
    return has_ended and not is_missing(result)


def has_succeeded(result: ToolResult) -> bool:
    return result.text.startswith("Exit code 0\n")


def is_missing(result: ToolResult) -> bool:
    return bool(_MISSING_PROGRAM.match(result.text))


def missing_in_a_shell(result: ToolResult) -> list[str]:
    return _MISSING_IN_A_SHELL.findall(result.text)


def blames_the_machine(result: ToolResult) -> bool:
    """Say whether a command would fare otherwise once this machine is set up."""
    return result.name == "run_command" and (result.text == _NO_SANDBOX or is_missing(result))


def _allowed_words(command: str, rules: Rules) -> list[str]:
    if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError("The command is too long, or holds a NUL.")
    if rules.gives_a_shell:
        return ["bash", "-c", "--", command]
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ToolError(f"The command cannot be read: {error}.") from error
    if not words:
        raise ToolError("The command is empty.")
    if not rules.allows(words[0]):
        # The model cannot change the rules, so it is not told how to.
        reason = rules.why_refused(words[0]).partition(";")[0] or f"`{words[0]}` is not allowed"
        raise ToolError(f"{reason}. {what_may_run(rules)}")
    if not _OPERATORS.isdisjoint(words):
        raise ToolError("There is no shell: give one program, without pipes or redirection.")
    return words
