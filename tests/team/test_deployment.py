import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.commands import Project, program, wait_for
from tests.support.fake_provider import PROVIDER_VARIABLES
from tests.support.planted import acting, verdict
from tests.support.runs import FLAGS
from tests.support.services import free_port, postgres_program

pytestmark = pytest.mark.xdist_group("team")

ROOT = Path(__file__).parents[2]


def test_a_providers_limit_holds_across_workers_and_runs(team):
    team.set_policy(provider_limits={"openai": 3})
    team.provider.delay = 0.6
    for run_id in [team.submit(3), team.submit(3)]:
        assert team.ended(run_id)["status"] == "done"
    assert team.provider.peak_in_flight == 3


def test_a_nul_in_a_reply_does_not_stop_a_run_on_postgresql(team):
    team.provider.respond = acting(lambda seen: "a\0b", lambda seen: verdict("tie", 0, "a\0b"))
    assert "a\ufffdb" in team.ended(team.submit(1))["report"]["results"][0]["reasoning"]


def test_with_a_server_the_command_needs_no_key_and_ends_as_a_local_run_would(team, project):
    project.env = {"SKILLEVAL_TOKEN": team.token}
    assert not set(PROVIDER_VARIABLES) & set(os.environ)
    remote = (*FLAGS, "--server", team.address)
    passing = project.run(project.skill(), *remote, "--runs", 2, "--branch", "topic")
    assert (passing.returncode, passing.stdout[:13]) == (0, "greeter helps"), passing.stderr
    assert "48/48 steps" in passing.stderr and f"{team.address}/runs/" in passing.stderr
    assert team.api.get("/runs").json()["items"][0]["branch"] == "topic"

    worse = project.skill("worse", quality=1)
    failing = project.report("compare", "greeter", worse, *remote, "--fail-below", 0, exit_code=1)
    assert failing["avgDiff"] == -1

    project.env = {"SKILLEVAL_TOKEN": "skilleval_wrong"}
    refused = project.run("greeter", *remote)
    assert (refused.returncode, refused.stdout) == (2, "") and "Authorization" in refused.stderr
    assert not (project.folder / ".skilleval").exists()


def test_a_backup_restores_whole_into_an_empty_database(team, tmp_path):
    run_id = team.submit(2)
    report = team.ended(run_id)["report"]
    dump, restored = tmp_path / "backup.dump", team.postgres.new_database()
    subprocess.run([postgres_program("pg_dump"), "-Fc", "-f", dump, team.database], check=True)
    restore = [postgres_program("pg_restore"), "--single-transaction", "-d", restored, dump]
    subprocess.run(restore, check=True)
    with Project(tmp_path) as elsewhere:
        elsewhere.env = team.env | {"SKILLEVAL_DATABASE_URL": restored}
        assert elsewhere.report("resume", run_id) == report


def test_the_health_checks_of_worker_and_beat_are_fed(team):
    for name in ("worker", "beat"):
        (team.folder / name).unlink(missing_ok=True)
        assert wait_for((team.folder / name).exists)


def test_behind_a_proxy_the_first_administrator_signs_in_over_tls_only(team, project):
    port = free_port()
    project.env = team.env | {"SKILLEVAL_URL": "https://skilleval.example.com"}
    making = project.start("admin", "create", "first", stdin=subprocess.PIPE)
    assert "is an administrator" in making.communicate("a long pass phrase\n")[1]
    project.start("serve", "--port", port).stdout.readline()

    host = {"Host": "skilleval.example.com"}
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=host, trust_env=False)
    assert client.get("/sign-in").headers["Location"] == "https://skilleval.example.com/sign-in"
    assert client.get("/healthz").status_code == 200
    client.headers["X-Forwarded-Proto"] = "https"
    csrf = client.get("/sign-in").cookies["csrftoken"]
    signed_in = client.post(
        "/sign-in",
        data={"username": "first", "password": "a long pass phrase", "csrfmiddlewaretoken": csrf},
        headers={"Origin": "https://skilleval.example.com", "Cookie": f"csrftoken={csrf}"},
    )
    assert (signed_in.status_code, signed_in.headers["Location"]) == (302, "/")
    assert all(cookie.secure for cookie in signed_in.cookies.jar)
    assert client.get("/sign-in", headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    ("url", "is_clean"),
    [("https://skilleval.example.com", True), ("", True), ("http://skilleval.example.com", False)],
)
def test_the_deployment_check_is_clean_unless_it_is_public_without_tls(team, url, is_clean):
    check = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    environment = os.environ | team.env | {"SKILLEVAL_URL": url}
    result = subprocess.run(check, env=environment, capture_output=True, text=True)
    assert (result.returncode == 0) == is_clean, result.stderr


def test_a_server_starts_neither_without_a_secret_nor_before_migrating(team, project):
    project.env = team.env | {"SKILLEVAL_SECRET_KEY": ""}
    assert "SKILLEVAL_SECRET_KEY must be set" in project.run("serve").stderr
    project.env = team.env | {"SKILLEVAL_DATABASE_URL": team.postgres.new_database()}
    assert "Run: skilleval migrate" in project.run("worker").stderr


def test_the_compose_file_is_valid_and_has_no_default_secret(tmp_path):
    def config():
        command = [program("docker-compose"), "config"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    example = (ROOT / ".env.example").read_text()
    (tmp_path / ".env").write_text(example)
    assert "set it in .env" in config().stderr
    (tmp_path / ".env").write_text(example.replace("WORD=", "WORD=p").replace("T_KEY=", "T_KEY=k"))
    result = config()
    assert result.returncode == 0, result.stderr
    assert "postgresql://skilleval:p@postgres/skilleval" in result.stdout


def test_the_documented_curl_recipe_gates(team, project):
    program("curl"), program("jq")
    recipe = (ROOT / "docs/ci.md").read_text().partition("```sh\n")[2].partition("```")[0]
    recipe = recipe.replace("-F runs=3", "-F model=gpt-6-luna -F judge_provider=openai")
    environment = os.environ | {"SKILLEVAL_TOKEN": team.token, "SKILLEVAL_SERVER": team.address}
    for quality, exit_code in ((2, 0), (-2, 1)):
        project.skill("my-skill", quality=quality, tasks=1)
        result = subprocess.run(["sh", "-c", recipe], cwd=project.folder, env=environment)
        assert result.returncode == exit_code
