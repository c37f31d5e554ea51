"""Commands, hidden tests, conversions and clients all work where there is only an engine."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from evals import services
from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import read_suite
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.comparison.setup import Setup
from evals.models import Policy
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.workspace.container import engine, images, names, options
from skilleval_web.resources import EXAMPLES
from tests.formats.samples import write
from tests.support import clients, planted, sheets
from tests.support.commands import wait_for
from tests.support.containers import BASE, left_by, podman
from tests.support.harbor import harbor_task
from tests.support.runs import FLAGS, MODELS, evaluate

TASK = "tasks: [{id: a, prompt: Go., verify: grep 2 a && test -e /built}]"


def in_an_environment(environment, **files):
    uploads = {"tasks.yaml": f"environment: {environment}\n{TASK}", **files}
    suite = read_suite(Bundle({path: text.encode() for path, text in uploads.items()}))
    return replace(planted.comparison(), suite=suite)


def built(extra=""):
    dockerfile = f"FROM {BASE}\nCOPY given /built\n{extra}"
    files = {"env/Dockerfile": dockerfile, "env/given": "from the image"}
    return in_an_environment("{dockerfile: env/Dockerfile}", **files)


@pytest.fixture
def one_task_of_the_example(project):
    project.folder = shutil.copytree(EXAMPLES / "sales-report", project.folder / "sales-report")
    (project.folder / "skill-bench.json").unlink()
    tasks = project.folder / "evals/tasks.yaml"
    tasks.write_text(tasks.read_text().partition("  - id: shares")[0])


def test_without_bubblewrap_a_container_is_chosen_for_all_the_work(
    project, provider, containers, one_task_of_the_example, tmp_path
):
    (tmp_path / "bwrap").symlink_to("/usr/bin/false")
    project.env["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    provider.respond = sheets.respond
    report = project.report(".", "--allow", "shell", *FLAGS)
    assert (report["avgDiff"], report["blindSpots"]) == (2, [])
    assert report["results"][0]["assertionsPassed"]


@pytest.mark.parametrize("client", clients.MODELS)
def test_a_real_client_works_in_a_container(
    project, provider, containers, real_clients, one_task_of_the_example, client
):
    provider.respond = sheets.respond_in_a_client
    flags = ("--runner", client, "--sandbox", "container", "--judge-provider", "none")
    report = project.report(".", *flags)
    assert (report["avgDiff"], report["activation"]["loaded"], report["blindSpots"]) == (1.5, 1, [])


def test_an_image_is_built_once_for_its_content_which_decides_reuse(server, doing, provider):
    doing("cat /built; echo QUALITY > a")
    first = evaluate(built(), judge_provider="none")
    assert first.scores.avg_diff == 3 and "from the image" in provider.requests[-1].tool_results[0]

    provider.requests.clear()
    assert evaluate(built(), judge_provider="none").scores.avg_diff == 3 and not provider.requests
    other = evaluate(built("ENV OTHER=1"), judge_provider="none")
    assert len(provider.requests) == 4 and Setup.of(first.run).differences(Setup.of(other.run))


def test_a_name_that_comes_to_mean_another_image_is_not_like_for_like(server, doing, provider):
    doing("echo QUALITY > a")
    name, runs = f"localhost/moving:{os.getpid()}", []
    for image in (BASE, images.default_image()):
        podman("tag", image, name)
        images._image_id.cache_clear()
        runs.append(evaluate(in_an_environment(f"{{image: '{name}'}}"), judge_provider="none").run)
    podman("untag", name, name)
    assert len(provider.requests) == 8
    assert [each.name for each in Setup.of(runs[0]).differences(Setup.of(runs[1]))] == ["image"]


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("comparison", "rule"),
    [(built, "allows_builds"), (lambda: in_an_environment("{image: x}"), "allows_images")],
)
def test_a_server_uses_no_image_until_an_administrator_allows_it(provider, comparison, rule):
    Policy(pk=1, allows_hidden_tests=True).save()
    request = comparison_request(comparison(), Options(**MODELS), services.server_rules())
    with pytest.raises(OptionError, match="administrator"):
        services.check(Work.single(request))
    Policy.objects.update(**{rule: True})
    services.check(Work.single(request))


def test_an_image_needs_an_engine_and_says_so_before_anything_is_spent():
    with pytest.raises(OptionError, match="Install and start Docker or Podman"):
        comparison_request(built(), Options(**MODELS), Rules())


@pytest.mark.parametrize("is_harbor", [True, False])
def test_no_container_outlives_a_killed_command(project, provider, containers, doing, is_harbor):
    doing("sleep 600")
    write(project.folder, harbor_task())
    arguments = ["count"] if is_harbor else [project.skill(tasks=1), "--runner", "agent"]
    process = project.start(*arguments, "--sandbox", "container", "--allow", "shell", *FLAGS)
    wait_for(lambda: len(provider.requests) == 2 and len(left_by(process.pid)) == 2)
    process.kill()
    wait_for(lambda: not left_by(process.pid))


def test_what_a_dead_process_left_is_swept_and_a_living_ones_is_not(containers, monkeypatch):
    ours = names.new_name()
    with subprocess.Popen([sys.executable, "-c", "pass"]) as dead:
        abandoned = ours.replace(f"-{os.getpid()}-", f"-{dead.pid}-")
    for name in (ours, abandoned):
        podman("create", "--name", name, BASE, "true")
    engine.the_engine().sweep()
    assert (left_by(dead.pid), left_by(os.getpid())) == ([], [ours])
    podman("rm", ours)


def test_solutions_show_which_tests_can_tell_good_work_from_none(project, containers):
    always = {"tests/test.sh": "#!/bin/sh\necho 1 > /logs/verifier/reward.txt"}
    wrong = {"solution/solve.sh": "#!/bin/sh\nmkdir /srv/out; echo 7 > /srv/out/answer.txt"}
    tasks = harbor_task(name="good") | harbor_task(always, "idle") | harbor_task(wrong, "wrong")
    write(project.folder / "tasks", tasks)
    result = project.run("validate", "tasks", "--solutions")
    assert result.returncode == 1, result.stderr
    assert "✓ good: " in result.stdout and "✗ idle: its tests pass though" in result.stdout
    assert "✗ wrong: its tests fail with its solution\n    Reward 0\n    found 7" in result.stdout


def test_a_solution_of_a_tasks_file_is_tried_in_the_usual_sandbox(project, needs_bubblewrap):
    solution = {"command": "sh solve.sh", "files": [{"path": "solve.sh", "content": "echo 2 > a"}]}
    project.skill(tasks=[{"id": "a", "prompt": "Go.", "verify": "grep 2 a", "solution": solution}])
    [entry] = project.report("validate", "greeter", "--solutions")
    assert entry["solutions"] == [{"taskId": "a", "ok": True, "problem": "", "output": ""}]


def test_no_container_gets_the_proxy_of_its_engine():
    assert "--env=HTTP_PROXY=" in options.confined("a", "none", 1, 1)
