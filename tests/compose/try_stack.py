"""Build the image, start docker-compose.yml, and take the spreadsheet example through it.

Run `python -m tests.compose.try_stack`. It needs Compose 2.24.4 or later, and uses the engine that
Compose does. The model is scripted, so it needs no key. It removes all that it started and built.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.commands import Project
from tests.support.models import FLAGS

ROOT = Path(__file__).parents[2]
SECRETS = ("SKILLEVAL_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
RULES = """
from evals.models import Policy
Policy(pk=1, allowed_commands=["shell"], allows_hidden_tests=True).save()
"""


class Stack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = f"skilleval-trial-{secrets.token_hex(4)}"

    def compose(self, *arguments: str, check: bool = True) -> str:
        program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
        files = ["--file", "docker-compose.yml", "--file", "tests/compose/trial.yml"]
        return subprocess.run(
            [*program, "--project-name", self.name, *files, *arguments],
            cwd=self.folder,
            # Compose would prefer a developer's own secrets to those in the trial's .env.
            env={name: value for name, value in os.environ.items() if name not in SECRETS},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=check,
        ).stdout.strip()

    def inside(self, service: str, *words: str) -> str:
        return self.compose("exec", "-T", service, *words)

    def remove(self) -> None:
        # Podman can keep one of an image's names when several are removed at once.
        for _ in range(3):
            self.compose("down", "--volumes", "--rmi", "local", "--timeout", "10", check=False)


def copy_checkout(folder: Path) -> None:
    """Files that git ignores stay behind, since a developer's .env holds real keys."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def write_settings(folder: Path) -> None:
    values = {name: secrets.token_hex(32) for name in SECRETS} | {"OPENAI_API_KEY": "dummy"}
    text = (folder / ".env.example").read_text()
    for name, value in values.items():
        text = text.replace(f"\n{name}=\n", f"\n{name}={value}\n")
    (folder / ".env").write_text(f"{text}OPENAI_BASE_URL=http://model:8000/v1\n")


@contextmanager
def running_stack() -> Iterator[Stack]:
    with TemporaryDirectory(prefix="skilleval-trial-") as name:
        stack = Stack(Path(name))
        copy_checkout(stack.folder)
        write_settings(stack.folder)
        try:
            # The other services then find every layer built.
            print(stack.compose("build", "migrate"))
            stack.compose("up", "--detach", "--wait")
            yield stack
        except BaseException:
            print(stack.compose("logs", "--tail", "40", check=False), file=sys.stderr)
            raise
        finally:
            stack.remove()


def evaluate_example(stack: Stack) -> None:
    stack.inside("web", "python", "manage.py", "shell", "--command", RULES)
    server = f"http://{stack.compose('port', 'web', '8765')}"
    with Project(stack.folder / "examples/sales-report") as project:
        # The image has the example's one library, so it needs no toolchain.
        (project.folder / "skill-bench.json").write_text('{"allowed_commands": ["shell"]}')
        token = stack.inside("web", "skilleval", "token", "create", "trial")
        project.env = {"SKILLEVAL_TOKEN": token}
        # Every task's tests pass with the skill alone, and the judge sees its formulas.
        for scorer, flags, lift in (
            ("hidden tests", (*FLAGS[:2], "--judge-provider", "none"), 1.5),
            ("judge", FLAGS, 2),
        ):
            report = project.report(".", "--runs", 2, "--server", server, *flags, patience=600)
            outcome = (report["verdict"], report["avgDiff"], report["blindSpots"])
            assert outcome == ("helps", lift, []), json.dumps(report, indent=2)
            print(f"By the {scorer}, the skill helps by {lift}, as it should.")


if __name__ == "__main__":
    with running_stack() as stack:
        evaluate_example(stack)
