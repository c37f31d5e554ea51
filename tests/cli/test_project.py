"""What the working folder adds to a command, tried in this process."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

from evals.formats.findings import InputError
from evals.providers.registry import PROVIDERS
from skilleval_web.cli.authoring.init import write_bench_file
from skilleval_web.cli.config import BENCH_FILE, read_config
from skilleval_web.cli.flags import InputFlags, RunFlags
from skilleval_web.cli.output.console import CommandError
from skilleval_web.cli.output.output_files import BENCH_HISTORY, write_output_files
from skilleval_web.cli.paths import comparison_of
from tests.formats.samples import write
from tests.support.graded import graded_comparison, grading, task_folder
from tests.support.planted import comparison, write_skill
from tests.support.runs import evaluate


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch, provider):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        yield


def opened(**bench):
    BENCH_FILE.write_text(json.dumps(bench))
    return read_config()


@pytest.mark.parametrize("name", [name for name, row in PROVIDERS.items() if row.default_model])
def test_what_init_writes_names_the_model_and_the_judge_and_is_never_overwritten(name):
    write_bench_file([f"--{name}"])
    options = read_config().options(RunFlags())
    assert options.model == options.judge_model == f"{name}:{PROVIDERS[name].default_model}"
    with pytest.raises(CommandError, match="Nothing was written"):
        write_bench_file(["--openai"])


@pytest.mark.parametrize("name", ["anthropic", "gemini"])
def test_init_names_the_variable_that_people_know(name, capsys):
    write_bench_file([f"--{name}"])
    assert f"Set {name.upper()}_API_KEY," in capsys.readouterr().err


def test_flags_override_the_file_and_its_limits_reach_the_agent():
    project = opened(provider="openai", max_execution_time=5, allowed_commands=["ruby"])
    options = project.options(RunFlags(model=["claude-haiku-4-5"], judge_provider="none"))
    assert (options.model, options.judge_model) == ("claude-haiku-4-5", None)
    rules = project.rules(sandboxed=True)
    assert (rules.limits.command_seconds, rules.allowlist.programs) == (5, ["ruby"])


@pytest.mark.parametrize(
    ("bench", "problem"),
    [
        ({"provider": "opnai"}, "not a known provider"),
        ({"provider": "azure"}, "no default model"),
        ({"config": {"model": "mine"}}, "no `provider`"),
        ({"provider": "openai", "config": {"base_url": "https://other.invalid"}}, "sent the key"),
        ({"provider": "bedrock", "config": {"model": "m", "base_url": "http://a"}}, "no address"),
    ],
)
def test_a_file_that_cannot_be_followed_safely_is_refused(bench, problem):
    with pytest.raises(InputError, match=problem):
        opened(**bench)


@pytest.mark.django_db(transaction=True)
def test_a_files_own_key_is_the_only_one_that_its_address_gets(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
    model = opened(
        provider="anthropic", config={"api_key": "own", "base_url": provider.address}
    ).model
    evaluate(comparison(1), model=model, judge_model=model)
    assert {seen.headers["authorization"] for seen in provider.requests} == {"Bearer own"}
    assert "dummy" not in json.dumps([seen.headers for seen in provider.requests])


def test_a_chain_follows_the_skill_of_each_arm_that_has_one():
    for name in ("old", "new", "extra"):
        write_skill(Path("skills", name), name=name)
    chain = InputFlags(skill=[Path("extra")])
    alone, versus = (
        comparison_of(Path("new"), None, chain),
        comparison_of(Path("new"), Path("old"), chain),
    )
    arms = (alone.baseline_skills, alone.candidate_skills, versus.baseline_skills)
    assert [[skill.name for skill in arm] for arm in arms] == [
        [],
        ["new", "extra"],
        ["old", "extra"],
    ]


def test_a_name_that_two_folders_have_is_not_guessed():
    write(Path("evals"), task_folder("a/fix") | task_folder("b/fix"))
    write_skill(Path("skills/greeter"))
    with pytest.raises(InputError, match="evals/a/fix, evals/b/fix"):
        comparison_of(Path("fix"), None, InputFlags(skill=[Path("greeter")]))


@pytest.mark.django_db(transaction=True)
def test_the_history_gets_a_run_once_and_a_broken_one_is_left_alone(provider, capsys):
    provider.respond = grading()
    run = evaluate(graded_comparison(), runner="chat").run
    for _ in range(2):
        write_output_files(run)
    assert [entry["run_id"] for entry in json.loads(BENCH_HISTORY.read_text())] == [run.id]

    BENCH_HISTORY.write_text("[{")
    write_output_files(run)
    assert BENCH_HISTORY.read_text() == "[{" and "was not updated" in capsys.readouterr().err


def test_a_files_address_is_not_sent_the_environments_headers(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: mine")
    with pytest.raises(InputError, match="the headers in OPENAI_CUSTOM_HEADERS"):
        opened(provider="openai", config={"api_key": "own", "base_url": "https://other.invalid"})
