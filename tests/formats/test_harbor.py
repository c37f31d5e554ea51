"""Harbor's tasks are read as they are, and a tasks.yaml can name an environment."""

import socket

import pytest
from django.template.loader import render_to_string

from evals.engine.storage.versions import store_skill
from evals.evidence.checking.reward import why_none_ran
from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.limits import MAX_UPLOAD_BYTES
from evals.formats.repository.skills import holds_only_tasks, is_library
from evals.formats.skills.skill import read_skill
from evals.formats.suites.harbor.own_skills import skills_for
from evals.formats.suites.suite import own_suite, read_suite
from evals.kinds.comparison.planning.request import comparison_request, read_comparison
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.workspace.network.proxy import Proxy
from judges.pairs import Side
from skilleval_web.cli.reading.portfolio import stored_skill
from tests.formats.samples import write
from tests.support import planted
from tests.support.harbor import DOCKERFILE, harbor_task

ON_A_SERVER = Rules(client_versions={})
TWO = harbor_task(name="all/a") | harbor_task(
    {"environment/skills/other/SKILL.md": planted.skill_text("other", 1)}, "all/b"
)


def bundle(files):
    return Bundle.from_uploads([(path, text.encode()) for path, text in files.items()])


def refusal(files):
    with pytest.raises(InputError) as raised:
        read_suite(bundle(files))
    return str(raised.value)


def test_a_folder_is_one_run_in_which_each_task_has_its_own_skills():
    plan = comparison_request(read_comparison(bundle(TWO)), Options(), ON_A_SERVER).plan
    skills = [plan.runner_for(task).arms[Side.CANDIDATE].skill_names for task in plan.tasks]
    assert (plan.subject, skills) == ("all", [("the_greeter",), ("other", "the_greeter")])


def test_a_named_skill_takes_the_place_of_the_tasks_own():
    named = bundle({"SKILL.md": planted.skill_text("mine")})
    request = comparison_request(read_comparison(named, suite=bundle(TWO)), Options(), ON_A_SERVER)
    assert {each.arms[Side.CANDIDATE].skill_names for each in request.plan.runners} == {("mine",)}
    assert not any(b"belong to the skill" in data for data in request.files.values())


def test_no_skill_test_or_solution_is_in_the_image_and_an_edit_to_one_builds_nothing():
    [task] = read_suite(bundle(harbor_task())).tasks
    edits = {"environment/skills/the_greeter/notes.md": "New.", "tests/test.sh": "New."}
    [edited] = read_suite(bundle(harbor_task(edits))).tasks
    assert sorted(task.environment.files) == ["Dockerfile", "input.txt"]
    assert edited.environment == task.environment


@pytest.mark.parametrize("files", [harbor_task(), TWO])
def test_what_is_stored_or_sent_reads_back_the_same(files):
    comparison = read_comparison(bundle(files))
    suite, task = comparison.suite, comparison.suite.tasks[-1]
    assert read_suite(Bundle(suite.files)).digest == suite.digest
    stored = read_skill(Bundle(comparison.candidate.files))
    assert skills_for(task.id, stored) == skills_for(task.id, comparison.candidate) != []


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"task.toml": "[environment]\ngpus = 1"}, "needs a GPU"),
        ({"task.toml": '[verifier.env]\nKEY = "${OPENAI_API_KEY}"'}, "variable OPENAI_API_KEY"),
        ({"environment/docker-compose.yaml": "services: {main: {}, db: {}}"}, "several services"),
        ({"task.toml": "\n[agent\n"}, "task.toml:2: this is not valid TOML"),
        ({"task.toml": "[verifier]\ntimeout_sec = 'soon'"}, "`verifier.timeout_sec` is not valid"),
        ({"environment/Dockerfile": "COPY skills/the_greeter /opt"}, "a skill built into"),
        ({"tests/test.sh": None}, "there is no tests/test.sh"),
        ({"environment/Dockerfile": None}, "there is no environment/Dockerfile"),
    ],
)
def test_a_task_that_cannot_be_run_is_refused_by_name(changed, problem):
    assert problem in refusal(harbor_task(changed))


def test_among_others_such_a_task_is_left_out_as_a_blind_spot():
    files = TWO | harbor_task({"task.toml": "[environment]\ngpus = 1"}, "all/c")
    plan = comparison_request(read_comparison(bundle(files)), Options(), ON_A_SERVER).plan
    assert [spot.detail for spot in plan.known_blind_spots] == [
        "The run leaves out task c, which needs a GPU."
    ]


def test_a_task_with_no_skill_of_its_own_is_a_blind_spot():
    files = TWO | harbor_task({"environment/skills/the_greeter/SKILL.md": None}, "all/c")
    plan = comparison_request(read_comparison(bundle(files)), Options(), ON_A_SERVER).plan
    [spot] = plan.known_blind_spots
    assert spot.detail.startswith("There is no skill in c,")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("error: Failed to fetch\nfailed to lookup address", "could not download their tools"),
        ("Could not resolve host: astral.sh\n== 2 failed, 1 passed in 0.1s ==", ""),
        ("E  AssertionError: sh: pytest: not found\n== 1 failed in 0.1s ==", ""),
        ("test.sh: line 9: uvx: command not found", "found no test runner"),
        ("The answer is wrong.", ""),
    ],
)
def test_tests_that_never_ran_are_told_from_tests_that_failed(output, cause):
    assert why_none_ran(output) == cause


def planned(files, *hosts):
    rules = ON_A_SERVER.model_copy(update={"allowed_hosts": hosts})
    return comparison_request(read_comparison(bundle(files)), Options(), rules).plan


def test_hosts_that_a_task_plainly_needs_are_named_beforehand_with_the_flag():
    scripts = {"solution/solve.sh": "curl https://doi.org/1", "tests/test.sh": "npm install jest"}
    files = harbor_task({"task.toml": "", **scripts})
    [spot] = (plan := planned(files)).known_blind_spots
    assert "count is likely to need doi.org" in spot.detail and "--allow-host doi.org" in spot.fix
    assert "--allow-host registry.npmjs.org" in " ".join(plan.warnings())
    assert any("counts only the time in tools" in note for note in plan.notes)
    for plan in (planned(files, "*"), planned(harbor_task(scripts))):
        assert "--allow-host" not in f"{plan.known_blind_spots}{plan.notes}"


def test_a_tasks_own_list_of_hosts_narrows_the_users_and_never_widens_it():
    settings = '[agent]\nnetwork_mode = "allowlist"\nallowed_hosts = ["A.example."]'
    [task] = read_suite(bundle(harbor_task({"task.toml": settings}))).tasks
    assert (task.machine.only_hosts, task.machine.tests_only_hosts) == (("a.example",), None)
    proxy = Proxy(["b.example"], task.machine.only_hosts)
    for host in ("a.example", "b.example"):
        ours, theirs = socket.socketpair()
        with ours:
            ours.sendall(f"CONNECT {host}:443 HTTP/1.1\r\n\r\n".encode())
            proxy.serve(theirs)
            assert b" 403 " in ours.recv(100)
    assert proxy.refused == {"a.example"}


def test_every_setting_is_honoured_without_bearing_or_named():
    settings = """
        artifacts = ["/out"]
        metadata.anything = 1
        verifier.collect = [{command = "dump"}]
        verifier.env = {A = "${A:-usual}", B = "kept ${B}"}
        solution.env = {C = "1", KEY = "${KEY}"}
        environment = {cpus = 0.5, storage = "1.5g", build_timeout_sec = 9, new_key = 1}
    """
    [task] = read_suite(bundle(harbor_task({"task.toml": settings}))).tasks
    assert task.not_honoured == ("`verifier.collect`", "`environment.new_key`")
    assert (task.machine.cpus, task.machine.storage_mb) == (0.5, 1536)
    assert task.machine.tests_environment == {"A": "usual", "B": "kept ${B}"}
    assert task.solution.command.endswith(" C=1 /solution/solve.sh")


def test_a_named_image_is_used_unless_it_would_hold_the_skills():
    def environment(dockerfile):
        changed = {
            "task.toml": "environment.docker_image = 'a'",
            "environment/Dockerfile": dockerfile,
        }
        suite = read_suite(bundle(harbor_task(changed)))
        assert read_suite(Bundle(suite.files)).digest == suite.digest
        return suite.tasks[0].environment

    assert (environment("FROM b").image, environment(DOCKERFILE).image) == ("a", "")
    assert sorted(environment(None).files) == ["Dockerfile", "given/input.txt"]


def test_the_newer_form_is_the_same_task():
    settings = "sandbox: {network_mode: no-network, cpus: 2}\nagent: {timeout_sec: 60}\noracle: {}"
    newer = dict.fromkeys(["task.toml", "instruction.md", "tests/test.sh", "solution/solve.sh"])
    newer |= {"task.md": f"---\n{settings}\n---\n## prompt\nCount.\n## Output\nA file."}
    newer |= {"verifier/test.sh": "true", "oracle/solve.sh": "true"}
    suite = read_comparison(bundle(harbor_task(newer))).suite
    [task] = suite.tasks
    assert (task.prompt, suite.main_file) == ("Count.\n## Output\nA file.", "count/task.md")
    assert (task.network, task.machine.cpus, task.machine.seconds) == (False, 2, 60)
    assert (task.verify.command, task.not_honoured) == ("/verifier/test.sh", ())
    assert "tests/test.sh" in task.verify.files and "oracle/solve.sh" in task.solution.files


def test_a_task_that_is_faulty_or_too_large_stops_no_other(tmp_path):
    faulty = harbor_task({"task.toml": "[agent"}, "all/c")
    faulty |= harbor_task({"environment/skills/the_greeter/SKILL.md": ""}, "all/d")
    write(tmp_path, TWO | faulty)
    with (tmp_path / "all/b/environment/video.mp4").open("wb") as file:
        file.truncate(MAX_UPLOAD_BYTES + 1)
    comparison = read_comparison(Bundle.from_path(tmp_path / "all"))
    suite, said = comparison.suite, " ".join(map(str, comparison.warnings))
    assert [task.id for task in suite.tasks] == ["a", "d"]
    assert [each[:6] for each in read_suite(Bundle(suite.files)).refused] == ["task b", "task c"]
    assert "video.mp4" in said and "not valid TOML" in said and "the task has no skill" in said


def test_tasks_that_a_skill_keeps_are_no_part_of_it():
    skill = read_skill(bundle({"SKILL.md": planted.skill_text(), **harbor_task(name="tasks/a")}))
    assert list(skill.files) == ["SKILL.md"] and "tasks/a" in str(skill.warnings)


def test_a_suites_page_says_where_a_task_runs():
    [task] = read_suite(bundle(harbor_task())).tasks
    page = render_to_string("suites/_task.html", {"task": task})
    assert "built from: Dockerfile, input.txt" in page and "empty workspace" not in page


def test_a_task_beside_skills_leaves_their_folder_a_library(tmp_path):
    write(tmp_path, harbor_task())
    assert holds_only_tasks(tmp_path) and not is_library(tmp_path)
    planted.write_skill(tmp_path / "skills" / "greeter")
    assert is_library(tmp_path) and holds_only_tasks(tmp_path / "count")


def test_the_path_of_tasks_finds_their_history(db, tmp_path):
    write(tmp_path, harbor_task())
    version = store_skill(read_comparison(bundle(harbor_task())).candidate)
    assert stored_skill(str(tmp_path / "count"), None) == version.skill


def test_a_task_saved_on_windows_is_the_same_task():
    saved = {
        path: "\ufeff" + text.replace("\n", "\r\n") if "environment" not in path else text
        for path, text in harbor_task().items()
    }
    assert read_suite(bundle(saved)).digest == read_suite(bundle(harbor_task())).digest


def test_a_builds_context_is_no_part_of_the_skill_and_holds_no_test():
    suite = """
environment: {dockerfile: env/Dockerfile}
tasks:
  - {id: a, prompt: Go., verify: {command: sh env/check.sh, files: [env/check.sh]}}
  - {id: b, prompt: Go., environment: {image: "node:22"}}
"""
    context = {"env/Dockerfile": "FROM x", "env/lock.txt": "1", "env/check.sh": "true"}
    folder = bundle({"SKILL.md": planted.skill_text(), "tasks.yaml": suite, **context})
    built, named = (task.environment for task in own_suite(folder).tasks)
    assert (sorted(built.files), named.image) == (["Dockerfile", "lock.txt"], "node:22")
    assert list(read_skill(folder).files) == ["SKILL.md"]


@pytest.mark.parametrize(
    ("environment", "problem"),
    [
        ("python:3", "either `image` or `dockerfile`"),
        ("{image: a, dockerfile: b}", "either `image` or `dockerfile`"),
        ("{image: --privileged}", "image"),
        ("{dockerfile: ../Dockerfile}", "leaves the suite"),
        ("{dockerfile: env/Dockerfile}", "was not found"),
    ],
)
def test_a_faulty_environment_is_an_error_with_its_line(environment, problem):
    said = refusal({"tasks.yaml": f"tasks: [{{id: a, prompt: Go.}}]\nenvironment: {environment}"})
    assert problem in said and "tasks.yaml:2" in said
