"""What a container adds to an answer, as a ratio within one run: python -m benchmarks.containers

The agent runs 30 commands, against a loopback model that waits. The image is built beforehand.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import pytest

from benchmarks.targets import Targets
from evals.workspace.container.images import default_image
from tests.formats.samples import write
from tests.support.commands import Project
from tests.support.containers import set_up
from tests.support.fake_provider import FakeProvider, Say, Seen, clear_provider_variables
from tests.support.harbor import harbor_task
from tests.support.models import MODELS

COMMANDS = 30
LATENCY_SECONDS = 2


def respond(seen: Seen) -> Say | str:
    command = {"command": f"echo {seen.turn} >> log.txt"}
    return Say("", tool_calls=[("run_command", command)]) if seen.turn < COMMANDS else "Done."


def seconds_for(project: Project, *arguments: str) -> float:
    """Both arms answer at once, so this is the time of one answer and of the command around it."""
    flags = ("--model", MODELS["model"], "--judge-provider", "none", "--allow", "shell", "--fresh")
    start = time.monotonic()
    report = project.report(*arguments, *flags, patience=600)
    assert report["pairs"]["scored"] == 1 and report["usage"]["calls"] >= 2 * COMMANDS
    return time.monotonic() - start


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    os.environ.update(set_up())
    default_image()
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as provider:
        provider.respond = respond
        project = Project(Path(folder))
        project.env = provider.env
        project.skill(
            tasks=[{"id": "a", "prompt": "Go.", "assertions": {"file_exists": "log.txt"}}]
        )
        write(project.folder, harbor_task())
        seconds_for(project, "count")

        provider.delay = LATENCY_SECONDS
        usual = seconds_for(project, "greeter", "--sandbox", "bubblewrap")
        contained = seconds_for(project, "greeter", "--sandbox", "container")
        targets.at_most("a container ÷ bubblewrap", contained / usual, 1.2)
        in_a_machine = seconds_for(project, "count")
        print(f"a Harbor task, with its tests ÷ bubblewrap: {in_a_machine / usual:.3g}")
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
