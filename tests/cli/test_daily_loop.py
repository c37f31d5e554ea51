"""From a try of two tasks to a verdict, each command names the next."""

import shlex
from urllib.parse import urlsplit

import pytest

from tests.support import planted
from tests.support.runs import FLAGS


@pytest.fixture(autouse=True)
def _acting(provider):
    provider.respond = planted.acting()


def test_each_next_command_can_be_typed_as_it_is(project):
    words, advice = [project.skill(tasks=3), "--task", "t1", *FLAGS], []
    for _ in range(3):
        why, _, command = project.run(*words).stderr.rpartition("Next, ")[2].partition(": ")
        words = shlex.split(command)[1:]
        advice.append(why)
    assert advice == ["run the whole suite", "add rounds until it is sure", "read the answers"]
    assert "An answer of QUALITY 2." in project.run(*words).stdout


def test_show_takes_the_last_run_and_is_short_unless_asked(project):
    project.report(project.skill("first", name="first"), *FLAGS)
    latest = project.report(project.skill(), *FLAGS)["id"]
    shown = [project.run("show", *words).stdout for words in ([], ["latest", "--all"])]
    assert [each.count(f"(run {latest})") for each in shown] == [3, 6]


def test_a_server_gives_its_latest_run_and_the_page(project):
    server = f"--server=http://{urlsplit(project.serve()[1]).netloc}"
    project.env = {"SKILLEVAL_TOKEN": project.run("token", "create", "ci").stdout.strip()}
    run_id = project.report(project.skill(), *FLAGS, server, "--format", "html=r.html")["id"]
    assert "An answer of QUALITY 2." in (project.folder / "r.html").read_text("utf-8")
    assert f"(run {run_id})" in project.run("show", server).stdout
