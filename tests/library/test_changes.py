"""`--changed-since`: what a pull request is compared with, and on which suite."""

import json
import subprocess
from pathlib import Path

import pytest

from evals.batches.changes import change_since
from evals.batches.plan import library_work
from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.repository.git import GitError
from evals.formats.repository.git import git as run_git
from evals.formats.repository.skills import read_library, repository_of, unpacked_library
from evals.plans.options import Options
from evals.plans.rules import Rules
from skilleval_web.cli.running import uploads
from tests.support.library import (
    acting,
    outcomes,
    queries_text,
    sixty_skills,
    skill_files,
    skill_text,
    suite_text,
)
from tests.support.models import FLAGS, MODELS

OPTIONS = [Options(**MODELS)]


@pytest.fixture
def branch(repository):
    repository.commit(skill_files("a") | skill_files("b") | skill_files("c"))
    repository.git("switch", "--create", "topic")
    return repository


def in_brief(jobs):
    """For each skill: its baseline's name and its number of tasks, or why it gets no run."""
    runs = {
        j.candidate.name: (j.baseline and j.baseline.name, len(j.plan.tasks)) for j in jobs.requests
    }
    return runs | {each.skill: each.status for each in jobs.skipped if each.status != "unchanged"}


def planned(folder="skills", ref="main", rules=None):
    """And a server must plan the same from what `--server` sends it."""
    repository = repository_of(folder := Path(folder))
    members, before, _ = change_since(ref, repository, folder, whole=False)
    here = in_brief(library_work(members, OPTIONS, rules or Rules(), before))
    upload = uploads.library(members, before, OPTIONS)
    now, then = (unpacked_library(Bundle.from_uploads([file])) for _, file in upload.files)
    invalid = dict.fromkeys(json.loads(upload.texts["invalid"]), "invalid")
    assert in_brief(library_work(now, OPTIONS, rules or Rules(), then)) | invalid == here
    return here


def test_a_pull_request_is_judged_on_what_it_changed_and_cannot_weaken_its_test(
    project, provider, repository
):
    pdf = {"should": ["read my pdf", "fill in forms"], "should_not": ["tell a joke"]}
    sheets = skill_files("sheets", description="Use for charts.", should=["draw charts"])
    repository.commit(sixty_skills() | skill_files("pdf", **pdf) | sheets)
    repository.git("switch", "--create", "topic")
    repository.git("rm", "-r", "skills/helpful-2")
    repository.commit(
        skill_files("helpful-1", quality=0, tasks=1)
        | skill_files("new")
        | skill_files("pdf", description="Use for pdf forms and charts.", **pdf)
    )
    flags = ("--changed-since=main", "--gate=block-harm", "--format=markdown=r.md")
    report = project.report("skills", *FLAGS, *flags, exit_code=1)
    assert {name: found for name, found in outcomes(report).items() if found != "unchanged"} == {
        "helpful-1": "hurts",
        "helpful-2": "removed",
        "new": "helps",
        "pdf": "no-effect",
    }
    assert report["gate"]["reasons"] == ["helpful-1 failed its gate"]
    assert not any("on pdf?" in seen.text for seen in provider.requests)

    (check,) = (run["report"] for run in report["runs"] if run["kind"] == "triggers")
    moved = {
        q["query"]: q["meantFor"] for q in check["queries"] if q["triggered"] > q["triggeredBefore"]
    }
    assert moved == {"fill in forms": "pdf", "draw charts": "sheets"}
    markdown = (project.folder / "r.md").read_text()
    assert "gains 1 query and takes 1 query that it should not" in markdown
    assert "| ` draw charts ` | 0 of 3 | 3 of 3 | ` sheets ` |" in markdown
    assert {each["verdict"] for each in project.report("portfolio")} == {None}


def test_a_suite_that_was_deleted_or_mapped_away_still_judges_the_change(repository):
    config = {"skilleval.config.json": json.dumps({"suites": {"b": "qa/b.yaml"}})}
    repository.commit(
        skill_files("a") | skill_files("b", 0) | config | {"qa/b.yaml": suite_text("b")}
    )
    repository.git("rm", "skills/a/tasks.yaml", "skilleval.config.json")
    repository.write(skill_files("a", 0, quality=1) | skill_files("b", 1, quality=1))
    assert planned() == {"a": ("a", 6), "b": ("b", 6)}


@pytest.mark.parametrize(
    ("folder", "text"),
    [
        ("moved", skill_text("a", 1)),
        ("a", skill_text("z", 1)),
        ("z", skill_text("a", 1).replace("name: a", "name: z")),
    ],
    ids=["new folder", "new name and text", "new folder and name"],
)
def test_a_rename_is_followed(branch, folder, text):
    branch.git("rm", "-r", "skills/a")
    branch.write(
        {f"skills/{folder}/SKILL.md": text, f"skills/{folder}/tasks.yaml": suite_text("z", 1)}
    )
    name = "a" if folder == "moved" else "z"
    assert planned()[name] == ("a", 6) and len(planned()) == 1


def test_a_skill_is_followed_from_outside_the_folder_that_was_named(branch):
    branch.git("mv", "skills", "library")
    branch.git("rm", "-rf", "library/c")
    branch.write(
        {"library/a/SKILL.md": skill_text("a", 1), "library/a/tasks.yaml": suite_text("a", 1)}
    )
    assert planned("library") == planned("library/a") == {"a": ("a", 6)}


def test_what_others_did_on_the_base_since_the_fork_is_not_this_change(branch):
    branch.commit(skill_files("a", quality=1))
    branch.git("switch", "main")
    branch.git("rm", "-r", "skills/c")
    branch.commit(skill_files("a", 7) | skill_files("b", quality=2) | skill_files("theirs"))
    branch.git("switch", "topic")
    assert planned() == {"a": ("a", 7)}


def test_a_change_fails_for_what_it_broke_and_not_for_what_was_broken(repository):
    broken = {"skills/a/tasks.yaml": "tasks: 3", "skilleval.config.json": "{"}
    repository.commit(skill_files("a") | skill_files("b") | broken)
    repository.write({"skills/b/tasks.yaml": "tasks: 3", "skilleval.config.json": "{}"})
    assert planned() == {"b": "invalid"}


@pytest.mark.parametrize(
    ("here", "folder"), [("..", "{}/skills"), ("skills", "."), ("qa", "../skills")]
)
def test_it_works_from_any_working_folder(repository, monkeypatch, here, folder):
    repository.commit(skill_files("a") | skill_files("b") | {"qa/notes": ""})
    repository.write(skill_files("a", quality=1))
    monkeypatch.chdir(here)
    assert planned(folder.format(repository.folder.name)) == {"a": ("a", 6)}


@pytest.mark.parametrize("ref", ["nowhere", "--all", "main:skills"])
def test_a_ref_that_is_no_commit_is_refused_with_the_remedy(branch, ref):
    with pytest.raises(InputError, match=r"knows no commit.*Fetch it"):
        planned(ref=ref)


def test_a_shallow_clone_works_and_warns_that_it_cannot_see_the_fork(branch, project, provider):
    for quality in (1, 2):
        branch.commit(skill_files("a", quality=quality))
    branch.git("clone", "--depth=1", "--no-single-branch", branch.folder.as_uri(), "clone")
    assert planned("clone/skills", "origin/main") == {"a": ("a", 6)}
    provider.respond = acting
    asked = (branch.folder / "clone/skills", "--changed-since", "origin/main", *FLAGS)
    assert "Fetch all history" in " ".join(project.run(*asked).stderr.split())


def test_a_server_reads_every_layout_as_it_was_read_here(repository):
    cases = {
        "skill_name": "cases",
        "evals": [{"id": 1, "prompt": "Go.", "expectations": ["Fine."], "files": ["SKILL.md"]}],
    }
    criteria = {
        "type": "weighted_checklist",
        "checklist": [{"name": "x", "description": "X.", "max_score": 100}],
    }
    repository.write(
        {
            "skills/cases/skill.md": skill_text("cases"),
            "skills/cases/evals/evals.json": json.dumps(cases),
            "skills/deep/nameless/SKILL.md": "---\ndescription: Has no name.\n---\nBody.",
            "evals/nameless/one/task.md": "Do it.",
            "evals/nameless/one/criteria.json": json.dumps(criteria),
            "evals/queried/triggers.json": queries_text(["go"]),
        }
        | skill_files("queried", 0)
    )
    here = read_library(repository_of(Path("skills")), Path("skills"))
    ((_, file),) = uploads.library(here, None, OPTIONS).files
    there = unpacked_library(Bundle.from_uploads([file]))

    def contents(members):
        return sorted(
            (m.name, m.errors, m.skill.digest, m.suite and m.suite.digest, m.queries)
            for m in members
        )

    assert [(bool(m.suite), bool(m.queries), m.errors) for m in here] == [(True, False, ())] * 2 + [
        (False, True, ())
    ]
    assert contents(there) == contents(here)


WITH_TESTS = {
    "skills/a/tasks.yaml": (
        "tasks: [{id: t, prompt: Go, files: in.csv, verify: {command: sh check, files: check}}]"
    ),
    "skills/a/in.csv": "a,b\n",
    "skills/a/check": "true",
}


@pytest.mark.parametrize(
    ("edit", "runs"),
    [
        ({"skills/a/check": "false"}, {"a": (None, 1)}),
        ({"skills/a/in.csv": "a,c\n"}, {"a": (None, 1)}),
        ({"skills/a/in.csv": "a,b\r\n"}, {}),
        ({"skills/a/tasks.yaml": WITH_TESTS["skills/a/tasks.yaml"].replace("Go", "Do")}, {}),
        ({"skills/a/check": "false", "skills/a/SKILL.md": skill_text("a", 1)}, {"a": ("a", 1)}),
    ],
    ids=["test", "starting file", "line ends", "prompt", "test and skill"],
)
def test_a_changed_hidden_test_or_starting_file_is_run(repository, edit, runs):
    repository.commit(skill_files("a") | WITH_TESTS)
    repository.write(edit)
    assert planned() == runs


def test_a_changed_environment_is_a_change(repository):
    suite = "environment: {{image: '{}'}}\ntasks: [{{id: t, prompt: Go}}]"
    repository.commit(skill_files("a") | {"skills/a/tasks.yaml": suite.format("node:20")})
    repository.write({"skills/a/tasks.yaml": suite.format("node:22")})
    assert planned(rules=Rules(client_versions={})) == {"a": (None, 1)}


def test_an_ignored_file_among_the_starting_files_is_no_change(repository):
    suite = {"evals/a/tasks.yaml": "tasks: [{id: t, prompt: Go, files: in}]", "evals/a/in/a.c": ""}
    repository.commit(skill_files("a", 0) | suite | {".gitignore": "*.o"})
    repository.write({"evals/a/in/a.o": "Built"})
    assert planned() == {}


def test_a_changed_test_is_not_charged_with_what_others_did_to_the_skill(repository):
    repository.commit(skill_files("a") | WITH_TESTS)
    repository.git("branch", "topic")
    repository.commit(skill_files("a", 0, quality=1))
    repository.git("switch", "topic")
    repository.write({"skills/a/check": "false"})
    assert planned() == {"a": (None, 1)}


def test_a_folder_that_poses_as_a_bare_repository_is_not_taken_for_one(tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path], check=True)
    with pytest.raises(GitError, match="bare repository"):
        run_git(tmp_path, "rev-parse", "--git-dir")
