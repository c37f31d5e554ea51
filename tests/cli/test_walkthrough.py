"""The commands of docs/walkthrough.md, run in order as a reader would type them."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import history, library, planted
from tests.support.commands import program

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text("utf-8"), re.S)
# The reader has only the README's key, and none of the test run's settings.
NOT_SET = ("SKILLEVAL_", "DJANGO_", "GIT_", "GEMINI_API_KEY", "GOOGLE_API_KEY")


def answer(seen):
    """The page's skill helps, its bad edit undoes that, and its last edit helps more."""
    worth = {"Never guess": 3, "Ignore the rules": -3, "in UTC": 3}
    quality = sum(points for words, points in worth.items() if words in seen.system)
    return f"An answer of QUALITY {quality}."


def respond(seen):
    drafting = "You write tasks" in seen.system
    return library.draft(seen) if drafting else planted.acting(answer)(seen)


def typed(block, folder, exit_code=0):
    """Runs a block at a terminal, where the reader agrees to the cost."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_SET)}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal, "rb") as stdin:
        keys.write(b"y\n")
        command = [program("bash"), "-ec", block]
        result = subprocess.run(
            command, cwd=folder, env=env, stdin=stdin, capture_output=True, text=True, timeout=120
        )
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result


@pytest.mark.slow
def test_a_new_skill_reaches_a_gate_that_fails_and_then_passes(tmp_path, provider):
    provider.respond = respond
    write, draft, measure, show, commit, harm, mend, workflow = BLOCKS[:-2]
    typed(write, tmp_path)
    folder = tmp_path / "my-skills"

    typed(draft, folder)
    suite = folder / "skills/status-post/tasks.yaml"
    drafted = yaml.safe_load(suite.read_text("utf-8"))
    assert (drafted["unreviewed"], len(drafted["tasks"])) == (True, 20)
    # Six of the tasks are enough for a verdict, and keep this test quick.
    suite.write_text(planted.suite_text(drafted["tasks"][:6]), "utf-8")

    first = typed(measure, folder)
    assert first.stdout.startswith("status-post helps")
    assert "An answer of QUALITY 3." in typed(show, folder).stdout
    typed(commit, folder)

    assert "hurts" in typed(harm, folder, exit_code=1).stdout
    assert "Gate passed" in typed(mend, folder).stdout

    typed(workflow, folder)
    written = yaml.safe_load((folder / ".github/workflows/skilleval.yml").read_text("utf-8"))
    inputs = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["inputs"]
    assert written["jobs"]["evaluate"]["steps"][-1]["with"].keys() <= inputs.keys()


@pytest.mark.slow
def test_a_repository_reaches_a_verdict_on_its_agents_md(tmp_path, provider, needs_bubblewrap):
    provider.respond = history.writing_and_solving
    app = library.Repository(tmp_path)
    app.commit({"app/__init__.py": "", "AGENTS.md": "Answer with QUALITY 3.\n"})
    for name in ("one", "two", "three", "four", "five", "six"):
        app.commit(history.feature(name), f"Add {name}")
    from_git, measure = BLOCKS[-2:]
    assert "Wrote 6 tasks" in typed(from_git, tmp_path).stdout
    verdict = typed(measure, tmp_path).stdout
    assert verdict.startswith("AGENTS.md helps") and "Blind spot" not in verdict
