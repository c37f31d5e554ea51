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

from evals.formats.revisions import fork_from
from skilleval_web.action.base import fetched_base
from tests.support.commands import program
from tests.support.library import Repository, skill_files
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
    provider.respond = acting()
    step = ACTION["runs"]["steps"][-1]

    def run(pull=None, **inputs):
        event = {"pull_request": {"number": 7, **(pull or {})}}
        (runner / "event.json").write_text(json.dumps(event))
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


@pytest.fixture
def pull(project, tmp_path_factory):
    """It harms one skill and adds another, while the base moves on twice."""
    origin = Repository(tmp_path_factory.mktemp("origin"))
    origin.commit(skill_files("a") | skill_files("theirs", quality=0))
    origin.git("switch", "--create", "topic")
    origin.commit(skill_files("a", quality=0))
    head = origin.commit(skill_files("new"))
    origin.git("switch", "main")
    base = origin.commit(skill_files("theirs", quality=1))
    origin.commit(skill_files("theirs", quality=3))
    origin.git("switch", "--create", "merge")
    origin.git("merge", "--no-edit", "topic")

    def checked_out(branch):
        Repository(project.folder).git(
            "clone", "--depth=1", "-b", branch, origin.folder.as_uri(), "."
        )
        return {"base": {"sha": base}, "head": {"sha": head}}

    return checked_out


def test_a_pull_request_on_a_folder_blocks_its_own_harm_in_one_comment(action, pull, github):
    result = action(pull("merge"), skill_path="skills", openai_api_key="k")
    assert result.returncode == 1 and "Fetch all" not in result.stdout, result.stdout
    assert result.outputs == {
        "avg-diff": "",
        "tasks-improved": "6",
        "tasks-hurt": "6",
        "confidence": "",
        "verdict": "hurts",
    }
    (comment,) = github.comments
    assert "3 skills: 1 hurts, 1 helps, 1 unchanged." in comment["body"]
    assert "block-harm" in comment["body"]


def test_a_shallow_checkout_of_the_head_is_deepened_to_where_it_left_the_base(project, pull):
    event = pull("topic")
    assert fetched_base(project.folder, event) == event["base"]["sha"]
    assert fork_from(project.folder, event["base"]["sha"]) not in (None, event["base"]["sha"])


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
