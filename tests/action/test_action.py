"""The Action's own script, run as the runner would run it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.commands import program
from tests.support.listener import Listener
from tests.support.planted import acting, verdict

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.fixture
def github():
    """Its comments come one to a page."""

    def respond(request):
        if request.method == "GET":
            page = int(request.path.partition("&page=")[2] or 0)
            following = f'<http://{server.host}/comments?x&page={page + 1}>; rel="next"'
            more = {"Link": following} if page + 1 < len(server.comments) else {}
            return 200, server.comments[page : page + 1], more
        if request.method == "POST":
            server.comments.append({"id": len(server.comments), "user": {"type": "Bot"}})
        number = -1 if request.method == "POST" else int(request.path.rpartition("/")[2])
        server.comments[number] |= json.loads(request.body)
        return 200, {}, {}

    with Listener() as server:
        server.comments, server.respond = [], respond
        yield server


@pytest.fixture
def action(project, provider, github, tmp_path_factory):
    runner = tmp_path_factory.mktemp("runner")
    (runner / "skilleval").symlink_to(sys.prefix)
    (runner / "event.json").write_text('{"pull_request": {"number": 7}}')
    provider.respond = acting()
    step = ACTION["runs"]["steps"][-1]

    def run(**inputs):
        inputs = {"model": "gpt-6-luna", "judge_provider": "openai", "github_token": "t"} | inputs
        environment = {
            name: inputs.get(
                re.fullmatch(r"\$\{\{ inputs.(\S+) }}", value)[1].replace("-", "_"), ""
            )
            for name, value in step["env"].items()
        } | {
            "RUNNER_TEMP": runner,
            "GITHUB_OUTPUT": runner / "output",
            "GITHUB_STEP_SUMMARY": runner / "summary",
            "GITHUB_EVENT_PATH": runner / "event.json",
            "GITHUB_API_URL": f"http://{github.host}",
            "GITHUB_REPOSITORY": "team/skills",
            "OPENAI_API_KEY": "",
        }
        command = ["bash", "-e", "-c", step["run"]]
        result = subprocess.run(
            command,
            cwd=project.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        result.outputs = dict(line.split("=") for line in (runner / "output").read_text().split())
        result.summary = (runner / "summary").read_text()
        return result

    return run


def test_it_gates_sets_outputs_and_keeps_one_comment(action, project, provider, github):
    inputs = {"skill_path": project.skill(), "openai_api_key": "the-input-key", "runs": "2"}
    first = action(**inputs)
    assert first.returncode == 0, first.stdout + first.stderr
    assert first.outputs == {
        "avg-diff": "2.0",
        "tasks-improved": "6",
        "tasks-hurt": "0",
        "confidence": "HIGH",
        "verdict": "helps",
    }
    assert set(first.outputs) == set(ACTION["outputs"]) and "greeter helps" in first.summary
    assert provider.requests[0].headers["authorization"] == "Bearer the-input-key"

    (ours,) = github.comments
    imitation = {"id": 0, "body": ours["body"], "user": {"type": "User"}}
    github.comments[:] = [imitation, ours | {"id": 1}]
    assert action(**inputs, fail_below="2.5").returncode == 1
    assert ["Gate failed" in comment["body"] for comment in github.comments] == [False, True]


def test_no_input_is_run_as_code_and_no_reply_as_a_command(action, project, provider, github):
    provider.respond = acting(judge=lambda seen: verdict("tie", 0, "::error::planted"))
    github.respond = lambda request: (403, {}, {})
    folder = project.skill('-$(touch hacked); `touch hacked` "x', tasks=1)
    (project.folder / "skilleval_web.py").write_text("open('hacked', 'w')")
    result = action(skill_path=folder, openai_api_key="k")
    assert result.returncode == 0 and not (project.folder / "hacked").exists()
    assert re.search(
        r"(?s)::stop-commands::(\w+).*::error::planted.*::\1::\n::warning::", result.stdout
    )
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_a_run_that_cannot_start_fails_the_job_and_says_so(action, project, github):
    result = action(skill_path=project.skill())
    assert (result.returncode, result.outputs["verdict"]) == (2, "incomplete")
    assert "OPENAI_API_KEY" in result.stdout and "No verdict" in github.comments[0]["body"]


def test_actionlint_accepts_the_action_and_the_example_workflow(tmp_path):
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    example = (ROOT / "examples/ci/github-workflow.yml").read_text()
    (workflows / "example.yml").write_text(example.replace("OWNER/skilleval@main", "./"))
    # actionlint reads steps only in workflows, so the Action's are set into one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    lint = program("actionlint", "micromamba install -c conda-forge actionlint")
    result = subprocess.run([lint], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
