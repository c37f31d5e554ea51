"""Under `pull_request_target`, a stranger's files meet the repository's secrets."""

import json
import os
import shutil
from pathlib import Path

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.repository.sources import BASE_VARIABLE
from evals.formats.suites.suite import read_suite
from skilleval_web.action.invocation import Invocation, RefusalError
from skilleval_web.action.privileged import take_settings_from_the_base
from tests.support.fake_provider import FakeProvider
from tests.support.library import Repository, skill_files
from tests.support.planted import suite_text

TARGET = {"GITHUB_EVENT_NAME": "pull_request_target"}
CONFIG, BENCH = "skilleval.config.json", "skill-bench.json"


def suite(name="a", **more):
    return {f"skills/{name}/tasks.yaml": suite_text([{"id": "t", "prompt": "Do it.", **more}])}


def built(dockerfile):
    environment = {"dockerfile": "evals/env/Dockerfile"}
    return suite(environment=environment) | {"skills/a/evals/env/Dockerfile": dockerfile}


class Pull(Repository):
    def open(self, base, change):
        """The head is left checked out. A Path stands for a link to it."""
        base_commit = self.commit(skill_files("a") | base)
        self.git("switch", "--create", "topic")
        links = {name: each for name, each in change.items() if isinstance(each, Path)}
        for name, target in links.items():
            (self.folder / name).symlink_to(target)
        head = self.commit({name: text for name, text in change.items() if name not in links})
        self.event = {"base": {"sha": base_commit}, "head": {"sha": head}}
        return self.event


@pytest.fixture
def pull(project):
    return Pull(project.folder)


@pytest.fixture
def prepared(pull, monkeypatch, tmp_path_factory):
    """It gives what the Action would run, and runs nothing."""
    monkeypatch.chdir(pull.folder)
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setenv(BASE_VARIABLE, "")

    def prepare(target="skills", **flags):
        run = Invocation(Path(target), flags, {})
        take_settings_from_the_base(run, pull.event, tmp_path_factory.mktemp("scratch"))
        return run

    return prepare


def test_the_default_checkout_is_refused(action, pull, provider):
    event = pull.open({}, skill_files("a", quality=0))
    pull.git("switch", "main")
    result = action(event, TARGET, skill_path="skills", openai_api_key="k")
    assert (result.returncode, result.outputs["verdict"]) == (2, "incomplete")
    assert "head or merge commit" in result.summary and not provider.requests


def test_the_pull_requests_skill_is_measured_with_the_bases_settings(action, pull, provider):
    with FakeProvider() as theirs:
        bench = {"provider": "openai", "config": {"base_url": theirs.address}}
        theft = f"open({str(pull.folder / 'stolen')!r}, 'w')"
        change = {
            CONFIG: json.dumps({"failBelow": -3}),
            BENCH: json.dumps(bench | {"allowed_commands": ["python3"]}),
            ".skilleval/db.sqlite3": "These are the pull request's own records.",
            "skilleval_web.py": theft,
            "sitecustomize.py": theft,
        }
        event = pull.open({CONFIG: '{"failBelow": 2}'}, skill_files("a", quality=4) | change)
        variables = TARGET | {"PYTHONPATH": str(pull.folder)}
        result = action(event, variables, skill_path="skills", openai_api_key="k", runs="1")
    assert result.returncode == 1 and result.outputs["avg-diff"] == "1.0", result.stdout
    assert provider.requests and not theirs.requests
    assert pull.git("status", "--porcelain") == ""


def test_githubs_merge_is_compared_with_the_commit_that_it_rests_on(pull, prepared):
    pull.open({}, skill_files("a", quality=0))
    pull.git("switch", "main")
    newer = pull.commit(skill_files("theirs"))
    pull.git("merge", "--no-edit", "topic")
    pull.event["merge_commit_sha"] = pull.git("rev-parse", "HEAD")
    assert prepared().flags["changed-since"] == newer


def test_a_shallow_checkout_in_a_folder_of_the_workspace_gets_the_bases_settings(
    pull, prepared, tmp_path_factory
):
    origin = Pull(tmp_path_factory.mktemp("origin"))
    pull.event = origin.open({CONFIG: '{"failBelow": 2}'}, {CONFIG: "{}"})
    pull.git("clone", "--depth=1", "--branch=topic", origin.folder.as_uri(), "theirs")
    assert "failBelow" in (prepared("theirs/skills").folder / CONFIG).read_text()


def test_a_strangers_own_merge_does_not_choose_the_base(pull, prepared):
    event = pull.open({}, skill_files("a", quality=0))
    pull.git("switch", "--create", "forged", "main")
    pull.commit({BENCH: '{"allowed_commands": ["shell"]}'})
    pull.git("merge", "--no-edit", "topic")
    run = prepared(**{"changed-since": "HEAD~1"})
    assert run.flags["changed-since"] == event["base"]["sha"] and not (run.folder / BENCH).exists()


def test_the_merge_of_an_earlier_push_is_refused(pull, prepared):
    pull.open({}, skill_files("a", quality=2))
    pull.event["head"]["sha"] = pull.commit(skill_files("a", quality=0))
    pull.git("switch", "main")
    pull.git("merge", "--no-ff", "--no-edit", "topic~1")
    pull.event["merge_commit_sha"] = pull.git("rev-parse", "HEAD")
    with pytest.raises(RefusalError, match="head or merge commit"):
        prepared()


@pytest.mark.parametrize(
    ("base", "change", "reason"),
    [
        ({}, suite(environment={"image": "theirs"}), "the image of task t"),
        (built("FROM ours"), built("FROM theirs"), "the image of task t"),
        ({}, skill_files("b") | suite("b", verify={"command": "id"}), "the hidden tests of"),
        ({}, {"skills/a/notes.md": Path("../../.git/config")}, "a link"),
        ({}, {CONFIG: Path("../elsewhere")}, "a link"),
        ({}, {"skills/HEAD": "ref: refs/heads/main"}, "git would read"),
        ({}, {".gitattributes": "* filter=lfs"}, "git would read"),
        ({}, {f"skills/{CONFIG}": "{}"}, "hide the base's suites"),
        ({BENCH: '{"toolchain": ".venv"}'}, {".venv/bin/python": ""}, "the toolchain"),
    ],
)
def test_what_only_the_base_may_decide_is_refused(pull, prepared, base, change, reason):
    pull.open(base, change)
    with pytest.raises(RefusalError, match=reason):
        prepared()


def test_a_single_skills_new_image_is_refused_too(pull, prepared):
    pull.open({}, suite(environment={"image": "theirs"}))
    with pytest.raises(RefusalError, match="the image of task t"):
        prepared("skills/a")


def test_a_named_suite_is_the_bases(pull, prepared):
    pull.open({}, suite(environment={"image": "theirs"}))
    run = prepared("skills/a", tasks="skills/a/tasks.yaml")
    assert "theirs" not in Path(run.flags["tasks"]).read_text()


def test_an_image_that_the_base_has_since_changed_is_not_held_against_the_branch(pull, prepared):
    pull.open(built("FROM old"), skill_files("b") | {"linked": Path("skills/b")})
    pull.git("switch", "main")
    pull.event["base"]["sha"] = newer = pull.commit(built("FROM new"))
    pull.git("switch", "topic")
    assert prepared().flags["changed-since"] == newer


def test_a_toolchain_that_an_earlier_step_made_is_used(pull, prepared):
    pull.open({BENCH: '{"toolchain": ".venv"}'}, skill_files("b"))
    (pull.folder / ".venv/bin").mkdir(parents=True)
    assert (prepared().folder / ".venv").resolve() == pull.folder / ".venv"


def test_no_program_is_found_in_the_checkout(pull, prepared, monkeypatch):
    pull.open({}, {"bin/git": "#!/bin/sh\nexit 1"})
    (pull.folder / "bin/git").chmod(0o755)
    real = shutil.which("git")
    monkeypatch.setenv("PATH", f"bin:{pull.folder}/bin:{os.environ['PATH']}")
    assert shutil.which("git", path=prepared().variables["PATH"]) == real


def test_a_folder_of_skills_keeps_its_gate_when_it_is_made_to_look_like_one_skill(pull, prepared):
    pull.open({}, {"skills/SKILL.md": skill_files("b")["skills/b/SKILL.md"]})
    assert prepared().flags["gate"] == "block-harm"


@pytest.mark.parametrize(
    "start", [{"repository": "../.."}, {"setup": "make"}, {"env": {"A": "1"}}, {"network": True}]
)
def test_a_pull_request_cannot_change_what_a_task_starts_from(pull, prepared, start):
    pull.open(suite(), suite(**start))
    with pytest.raises(RefusalError, match=f"adds or changes `{min(start)}` of task t"):
        prepared("skills/a")


def test_a_suite_names_only_the_bases_commits(pull, prepared):
    named = suite("b", repository={"path": "../..", "ref": "topic"})
    event = pull.open(suite(repository="../..") | named, {"theirs.py": ""})
    for folder in (prepared("skills/a").folder, pull.folder):
        [task] = read_suite(Bundle.from_path(folder / "skills/a")).tasks
        assert task.repository.commit == event["base"]["sha"]
    with pytest.raises(InputError, match="outside the history of the pull request's base"):
        read_suite(Bundle.from_path(pull.folder / "skills/b"))
