"""Instruction files and plugins have the uploads, pages and searches that a skill has."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from evals.formats.files.archive import zip_files
from evals.models import Run, Skill
from skilleval_web.accounts.models import Role, User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
from tests.support import planted, searching
from tests.support.api import Api
from tests.support.library import Repository
from tests.support.runs import FLAGS, MODELS, work
from tests.support.steering import plugin, rules, suite, written

GOOD = {"skills/greet/SKILL.md": written("greet", "Answer with QUALITY 3."), "tasks.yaml": suite(6)}


def uploaded(kind):
    if kind == "plugin":
        files = {path: text.encode() for path, text in plugin(**GOOD).items()}
        return {"skill": SimpleUploadedFile("kit.zip", zip_files(files)), "whole": "true"}
    return {
        "skill": SimpleUploadedFile("AGENTS.md", rules(3).encode()),
        "suite": SimpleUploadedFile("tasks.yaml", suite(6).encode()),
    }


@pytest.fixture
def member(transactional_db, provider):
    provider.respond = planted.acting()
    client = Client()
    client.force_login(User.objects.create_user("lead", role=Role.ADMINISTRATOR), PASSWORD_BACKEND)
    return client


@pytest.mark.parametrize(("kind", "name"), [("plugin", "kit"), ("instructions", "AGENTS.md")])
def test_an_upload_gets_a_verdict_and_its_pages(kind, name, member):
    member.post("/upload", MODELS | {"runs": "auto", "action": "start"} | uploaded(kind))
    work()
    run, skill = Run.objects.get(), Skill.objects.get()
    assert run.headline.startswith(f"{name} helps")
    home = f"/skills/{skill.pk}"
    for path in ("/", f"/runs/{run.pk}", home, f"{home}/versions/1"):
        page = member.get(path)
        assert (page.status_code, name in page.text, ".skilleval-kind" in page.text) == (200, 1, 0)


@pytest.mark.parametrize("kind", ["plugin", "instructions"])
def test_the_api_stores_the_same_version_as_the_upload(kind, member):
    member.post("/upload", MODELS | {"runs": "auto", "action": "save"} | uploaded(kind))
    assert Api().post("/api/v1/runs", MODELS | uploaded(kind)).status_code == 202
    assert Skill.objects.get().versions.count() == 1


def test_an_instruction_file_that_is_edited_on_its_page_stays_one(member):
    member.post("/upload", MODELS | {"runs": "auto", "action": "save"} | uploaded("instructions"))
    skill = Skill.objects.get()
    edit = {"text": rules(1), "action": "save", "current_when_opened": 1, "runs": "auto"}
    member.post(f"/skills/{skill.pk}/versions/1/edit", MODELS | edit)
    newest = skill.versions.get(number=2).read()
    assert (newest.kind, newest.body) == ("instruction file", rules(1).strip())


def test_trim_shortens_an_instruction_file_in_place(project, provider):
    provider.respond = planted.acting()
    text = f"# Rules\n{searching.SECTIONS}"
    files = {"CLAUDE.md": text, "tasks.yaml": planted.suite_text(searching.TASKS)}
    Repository(project.folder).write(files)
    result = project.run("trim", "CLAUDE.md", "--write", *FLAGS)
    assert result.returncode == 0, result.stderr + result.stdout
    trimmed = (project.folder / "CLAUDE.md").read_text()
    assert ("QUALITY 2" in trimmed, "long ago" in trimmed) == (True, False)


def test_improve_edits_an_instruction_file_in_place(project, provider):
    provider.respond = searching.acting(searching.appending("Add QUALITY 3."))
    files = {"CLAUDE.md": rules(0), "tasks.yaml": planted.suite_text(searching.TASKS)}
    Repository(project.folder).write(files)
    result = project.run("improve", "CLAUDE.md", "--write", *FLAGS)
    assert result.returncode == 0, result.stderr + result.stdout
    assert (project.folder / "CLAUDE.md").read_text().endswith("Add QUALITY 3.\n")
