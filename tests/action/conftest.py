import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.listener import Listener
from tests.support.planted import acting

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

    def run(pull=None, variables=None, **inputs):
        event = {"pull_request": {"number": 7, **(pull or {})}}
        (runner / "summary").unlink(missing_ok=True)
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
            "GITHUB_EVENT_NAME": "pull_request",
            **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], ""),
        }
        command = ["bash", "-e", "-c", step["run"]]
        result = subprocess.run(
            command,
            cwd=project.folder,
            env=os.environ | environment | (variables or {}),
            capture_output=True,
            text=True,
        )
        result.outputs = dict(line.split("=") for line in (runner / "output").read_text().split())
        result.summary = (runner / "summary").read_text()
        return result

    return run
