"""The Action's own script, run as the runner would run it."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from evals.formats.repository.revisions import fork_from
from skilleval_web.action.base import fetched_base
from skilleval_web.action.comment import SUMMARY_BYTES, fitted
from tests.action.conftest import ACTION, ROOT
from tests.support.clients import MODELS
from tests.support.commands import program
from tests.support.library import Repository, skill_files
from tests.support.planted import acting, verdict
from tests.support.steering import obeying, rules, suite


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


def test_it_writes_the_page_for_an_artifact(action, project):
    action(skill_path=project.skill(), openai_api_key="k", html_report="report.html")
    assert "An answer of QUALITY 2." in (project.folder / "report.html").read_text("utf-8")


def test_a_run_that_cannot_start_fails_the_job_and_says_so(action, project, github):
    result = action(skill_path=project.skill())
    assert (result.returncode, result.outputs["verdict"]) == (2, "incomplete")
    assert "OPENAI_API_KEY" in result.stdout and "No verdict" in github.comments[0]["body"]


def test_a_fork_without_secrets_fails_on_a_changed_skill_and_is_told_why(action, pull):
    event = pull("merge")
    event["head"]["repo"] = {"full_name": "stranger/skills"}
    result = action(event, skill_path="skills")
    assert (result.returncode, result.outputs["verdict"]) == (2, "incomplete")
    assert "no secrets" in result.summary and "::error::No verdict. GitHub gives" in result.stdout


def test_a_fork_that_changes_no_skill_passes_without_the_servers_token(action, project, github):
    repository = Repository(project.folder)
    base, head = repository.commit(skill_files("a")), repository.commit({"README.md": "Hello"})
    event = {"base": {"sha": base}, "head": {"sha": head, "repo": {"full_name": "stranger/skills"}}}
    result = action(event, skill_path="skills", server=f"http://{github.host}")
    assert result.returncode == 0 and "1 unchanged" in result.summary, result.stdout


def test_the_judge_and_both_limits_reach_the_provider(action, project, provider):
    inputs = {"max_tokens": "111", "judge_max_tokens": "222", "judge_model": "gpt-6.1-sol"}
    result = action(skill_path=project.skill(tasks=1), openai_api_key="k", **inputs)
    asked = {(seen.body["model"], seen.body["max_completion_tokens"]) for seen in provider.requests}
    assert asked == {("gpt-6-luna", 111), ("gpt-6.1-sol", 222)}, result.stdout


@pytest.mark.parametrize("name", ["effort", "judge-effort"])
def test_an_effort_is_handed_to_the_command(action, project, name):
    result = action(skill_path=project.skill(), **{name.replace("-", "_"): "heroic"})
    assert result.returncode == 2 and f"error: --{name}: " in result.stdout


def test_a_long_summary_is_cut_between_lines_to_what_github_takes():
    row = "| ` Привет, [link](x) ` |"
    summary = fitted("### The verdict\n\n" + f"{row}\n" * 40_000, SUMMARY_BYTES)
    headline, notice, rows = summary.split("\n\n")
    assert len(summary.encode()) <= 1024 * 1024 and set(rows.splitlines()) == {row}
    assert headline == "### The verdict" and "cut short" in notice


def test_python_is_told_where_its_library_is_and_never_the_checkout(tmp_path):
    """A self-hosted runner keeps Python elsewhere than where it was built to be."""
    python = tmp_path / "tools/bin/python"
    for path in (python, tmp_path / "skilleval/bin/python", tmp_path / "skilleval/bin/pip"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        path.chmod(0o755)
    (tmp_path / "skilleval/pyvenv.cfg").write_text(f"home = {python.parent}\n")
    variables = {"PATH": os.defpath, "PYTHON": python, "RUNNER_TEMP": tmp_path}
    for step in ACTION["runs"]["steps"][1:]:
        printed = subprocess.check_output(["bash", "-ec", step["run"]], env=variables, text=True)
        assert set(printed.splitlines()) == {f"{tmp_path}/tools/lib"}


def test_actionlint_accepts_the_action_and_the_example_workflows(tmp_path):
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for example in ("github-workflow.yml", "github-forks-workflow.yml"):
        text = (ROOT / "examples/ci" / example).read_text()
        (workflows / example).write_text(text.replace("OWNER/skilleval@main", "./"))
    # actionlint reads steps only in workflows, so the Action's are set into one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    lint = program("actionlint", "micromamba install -c conda-forge actionlint")
    result = subprocess.run([lint], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("runner", list(MODELS))
def test_a_harmful_edit_to_agents_md_fails_the_gate_in_a_real_client(
    runner, action, project, provider, github, real_clients
):
    provider.respond = acting(obeying)
    repository = Repository(project.folder)
    start = repository.commit({"AGENTS.md": rules(3), "app.py": "x = 1\n"})
    tasks = suite(6, repository={"path": "../..", "ref": start})
    base = repository.commit({"evals/AGENTS.md/tasks.yaml": tasks})
    event = {"base": {"sha": base}, "head": {"sha": repository.commit({"AGENTS.md": rules(0)})}}
    keys = {"openai_api_key": "k", "anthropic_api_key": "k"}
    result = action(event, skill_path="AGENTS.md", runner=runner, model=MODELS[runner], **keys)
    assert (result.returncode, result.outputs["verdict"]) == (1, "hurts"), result.stdout
    assert "AGENTS.md" in github.comments[0]["body"]
