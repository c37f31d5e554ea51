"""`skilleval doctor`, as a new user meets it."""

import json
import re

import pytest

from tests.support.commands import without_clients
from tests.support.fake_provider import Fail, Raw, Say
from tests.support.planted import acting, verdict
from tests.support.runs import FLAGS


@pytest.fixture
def doctor(project, provider):
    provider.respond = acting(judge=lambda seen: verdict("A"))
    project.env = without_clients()

    def run(*flags):
        result = project.run("doctor", *FLAGS, *flags)
        result.problems = dict(re.findall(r"(?m)^problem +(\S+) +(.*)", result.stdout))
        return result

    return run


def test_a_good_key_passes_with_one_announced_call_to_each_model(doctor, project, provider):
    result = doctor()
    assert result.returncode == 0, result.stdout + result.stderr
    assert [seen.is_judge for seen in provider.requests] == [False, True]
    assert "json_schema" in json.dumps(provider.requests[1].body)
    assert "one tiny call" in result.stderr and "Only --runner codex needs it" in result.stdout
    assert not any(project.folder.iterdir())


def test_a_missing_key_is_named_and_nothing_is_called(doctor, project, provider):
    project.env["OPENAI_API_KEY"] = ""
    result = doctor()
    assert result.returncode == 1 and "Set OPENAI_API_KEY" in result.problems["runner"]
    assert not provider.requests and "tiny call" not in result.stderr


def test_a_wrong_key_is_a_problem_and_is_never_printed(doctor, provider):
    key = provider.env["OPENAI_API_KEY"]
    provider.respond = lambda seen: Raw({"error": {"message": f"{key} is wrong"}}, 401)
    result = doctor()
    assert result.returncode == 1 and "OPENAI_API_KEY" in result.problems["runner"]
    assert key not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (Fail(400), "HTTP 400"),
        ("A, I think.", "--judge-model"),
        (Say("", stop="cut-off"), "--judge-max-tokens"),
    ],
)
def test_a_judge_that_could_score_nothing_is_a_problem(doctor, provider, reply, fix):
    provider.respond = acting(judge=lambda seen: reply)
    result = doctor()
    assert list(result.problems) == ["judge"] and fix in result.problems["judge"]


def test_without_calls_it_does_not_claim_that_the_key_works(doctor, provider):
    result = doctor("--no-calls")
    assert result.returncode == 0 and not provider.requests
    assert "No model was called" in result.stdout.splitlines()[-1]


def test_it_checks_the_model_and_the_price_in_the_projects_config(project, provider):
    project.env = without_clients()
    bench = {"provider": "openai", "config": {"model": "gpt-99"}}
    (project.folder / "skill-bench.json").write_text(json.dumps(bench))
    unpriced = project.run("doctor", "--no-calls")
    assert unpriced.returncode == 0 and re.search(r"note +price +.*gpt-99", unpriced.stdout)
    prices = {"prices": {"gpt-99": {"input": 1, "output": 2}}}
    (project.folder / "skilleval.config.json").write_text(json.dumps(prices))
    assert re.search(r"ok +price +.*gpt-99", project.run("doctor", "--no-calls").stdout)


def test_a_client_that_is_asked_for_must_be_there(doctor):
    result = doctor("--no-calls", "--runner=codex")
    assert result.returncode == 1 and "codex" in result.problems
    assert "claude-code" not in result.problems


def test_a_home_that_cannot_hold_records_is_a_problem(doctor, project):
    (project.folder / ".skilleval").touch()
    assert "SKILLEVAL_HOME" in doctor("--no-calls").problems["database"]
