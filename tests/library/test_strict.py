"""A strict gate on a pull request, through the real command."""

import json

import pytest

from tests.support.library import skill_files
from tests.support.models import FLAGS

STRICT = ("skills", *FLAGS, "--changed-since=main", "--gate=block-harm", "--strict")
QUERIES = {"should": ["read my pdf", "sign this pdf"], "should_not": ["tell a joke"]}
NEVER = "Never use this skill."


def kinds(report):
    return [spot["kind"] for spot in report["blindSpots"]]


def test_a_changed_skill_without_a_suite_fails_only_a_strict_gate(project, repository):
    repository.commit(skill_files("bare", 0) | skill_files("untouched", 0))
    repository.write(skill_files("bare", 0, quality=-3))
    report = project.report(*STRICT, exit_code=1)
    assert (kinds(report), report["verdict"]) == (["no-suite"], "unproven")
    lenient = project.run(*STRICT[:-1])
    assert lenient.returncode == 0 and "Gate passed only for lack of --strict" in lenient.stdout


def test_a_new_description_without_queries_is_a_blind_spot(project, provider, repository):
    repository.commit(skill_files("pdf"))
    repository.write(skill_files("pdf", description=NEVER))
    assert kinds(project.report(*STRICT, exit_code=1)) == ["description-untested"]
    assert provider.requests == []


@pytest.mark.parametrize(
    ("description", "exit_code"),
    [(NEVER, 1), ("Use for pdf.\ndisable-model-invocation: true", 1), ("Any pdf at all.", 0)],
    ids=["never", "manual", "reworded"],
)
def test_a_proven_loss_of_recall_fails_a_strict_gate(project, repository, description, exit_code):
    repository.commit(skill_files("pdf", **QUERIES))
    repository.write(skill_files("pdf", description=description, **QUERIES))
    assert kinds(project.report(*STRICT, exit_code=exit_code)) == []


def test_a_proven_loss_of_recall_leads_the_report_and_is_not_proved_safe(project, repository):
    repository.commit(skill_files("pdf", **QUERIES))
    repository.write(skill_files("pdf", description=NEVER, **QUERIES))
    report = project.report(*STRICT[:-2], "--gate=prove-safe", exit_code=1)
    assert report["headline"] == "Loaded less often: pdf. 1 skill: 1 hurts."
    assert report["verdict"] == "hurts"


def test_queries_that_load_neither_description_test_nothing(project, repository):
    repository.commit(skill_files("pdf", description="Documents.", **QUERIES))
    repository.write(skill_files("pdf", description=NEVER, **QUERIES))
    report = project.report(*STRICT, exit_code=1)
    assert (kinds(report), report["verdict"]) == (["description-untested"], "unproven")


def test_a_trigger_check_lists_a_skill_with_its_when_to_use(project, repository):
    described = "Documents.\nwhen_to_use: Given a pdf."
    repository.write(skill_files("docs", description=described, **QUERIES))
    assert project.report("triggers", "skills/docs", *FLAGS[:2])["recall"]["share"] == 1


def test_an_estimate_names_what_would_not_be_run_or_seen(project, provider, repository):
    scripted = skill_files("scripted") | {"skills/scripted/scripts/go.py": "print(1)"}
    invalid = skill_files("invalid") | {"skills/invalid/tasks.yaml": "tasks: 3"}
    repository.write(skill_files("bare", 0) | invalid | scripted)
    said = project.run("skills", *FLAGS, "--cost")
    for reason in ("bare", "no suite", "invalid/tasks.yaml", "nothing runs scripts/go.py"):
        assert reason in said.stdout + said.stderr
    estimate = json.loads(project.run("skills", *FLAGS, "--cost", "--json").stdout)
    assert {each["skill"] for each in estimate["notRun"]} == {"bare", "invalid"}
    assert provider.requests == []
