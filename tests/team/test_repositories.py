"""A server gets a repository's commits once, and its workers resolve no path."""

import shutil

import pytest

from tests.support.projects import project_with_a_bug, running, write_skill
from tests.support.runs import MODELS

pytestmark = pytest.mark.xdist_group("team")


@pytest.fixture
def send(team, project, needs_bubblewrap):
    team.provider.respond = running()
    project.env = {"SKILLEVAL_TOKEN": team.token}
    flags = ("--model", MODELS["model"], "--judge-provider", "none", "--server", team.address)
    return lambda *more: project.run("greeter", *flags, *more)


def starting_at(*refs):
    return [{"prompt": f"Fix {ref}.", "repository": {"path": "../app", "ref": ref}} for ref in refs]


def test_the_commits_are_uploaded_once_and_any_worker_can_start_from_them(team, project, send):
    team.set_policy(allows_hidden_tests=True, allowed_commands=["shell"])
    app = project_with_a_bug(project.folder / "app")
    write_skill(project.folder / "greeter", starting_at("HEAD~1", "HEAD~2"), setup="touch ready")
    first, again = send(), send()
    assert "+3.00" in first.stdout and "Uploading 2 commits" in first.stderr, first.stderr
    assert again.returncode == 0 and "Uploading" not in again.stderr

    later = app.commit({"app.py": "x = 5"})
    write_skill(project.folder / "greeter", starting_at(later))
    assert send("--cost").returncode == 0
    packs = team.query("SELECT jsonb_array_length(beyond) FROM evals_pack ORDER BY id")
    assert packs == [(0,), (2,)]
    # The web process has unpacked them here, which a worker's machine would not share.
    shutil.rmtree(team.env["SKILLEVAL_CACHE"])
    assert "+3.00" in send().stdout


@pytest.mark.parametrize(
    ("start", "allows_tests", "refusal"),
    [
        ({"setup": "true"}, False, "hidden tests or set-up only once"),
        ({"repository": "http://127.0.0.2:9/app"}, True, "an administrator allows hosts"),
    ],
)
def test_a_setup_and_a_url_need_an_administrators_leave(
    team, project, send, start, allows_tests, refusal
):
    team.set_policy(allows_hidden_tests=allows_tests)
    task = {"id": "t", "prompt": "Hi", "assertions": {"min_length": 1}}
    project.skill(tasks=[task | start])
    result = send()
    assert result.returncode == 2 and refusal in " ".join(result.stderr.split())


def test_a_pack_that_lacks_its_commit_is_not_kept(team):
    chunk = team.api.post("/commits/chunks", content=b"no pack").json()["digest"]
    refusal = team.api.post("/commits", json={"commits": ["a" * 40], "chunks": [chunk]})
    assert refusal.status_code == 422
    assert "a" * 40 not in team.api.get("/commits").json()["commits"]
