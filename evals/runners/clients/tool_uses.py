"""A client's tool uses are rewritten as our agent's would be, so that one mask serves both."""

import re
from collections.abc import Iterator, Sequence

from evals.runners.agent import commands
from evals.runners.agent.activity import ToolUse
from evals.runners.agent.readings import work_output
from evals.runners.agent.skill_paths import with_full_paths
from evals.runners.agent.workspace import Workspace
from evals.runners.clients.setup import ClientSetup
from evals.runners.tool_loop import ToolError
from evals.sandbox.folders import HOME_PATH, SKILLS_PATH


def as_the_agents(
    uses: Sequence[ToolUse], workspace: Workspace, setup: ClientSetup
) -> Iterator[ToolUse]:
    """The workspace's changes must have been taken, as readings of the skill are run again."""
    folder = re.escape(setup.client.skills_folder)
    installed = re.compile(rf"(?:{HOME_PATH}|~|\$HOME|\$\{{HOME\}})/{folder}")
    for use in uses:
        use = use.rewritten(
            lambda text: workspace.with_usual_paths(installed.sub(SKILLS_PATH, text))
        )
        arguments, text = use.arguments, use.result.text
        output = None
        if "command" in arguments:
            # Codex can run a command in a skill's folder without saying so.
            command = arguments["command"] = with_full_paths(arguments["command"], workspace)
            printed = text.partition("\n")[2]
            output = work_output(command, printed, lambda each: _output(each, workspace, setup))
        yield ToolUse(use.name, arguments, use.result, output)


def _output(reading: str, workspace: Workspace, setup: ClientSetup) -> str:
    """A client trims what a command prints."""
    try:
        ending = commands.run_command(reading, workspace, setup.rules, setup.rules.command_seconds)
    except ToolError:
        return ""
    return ending.output.strip()
