"""A task is given its templates of settings, and is never denied a private file in silence."""

import json

import pytest

from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import is_ignored
from evals.formats.repository.skills import unpacked_library
from evals.formats.suites.suite import read_suite
from skilleval_web.cli.running.uploads import zipped
from tests.formats.samples import (
    SKILL,
    criteria,
    encoded,
    evals,
    refused,
    said,
    suite_of,
    upload,
    write,
)
from tests.formats.test_other_tools import dotnet, plugin, waza
from tests.support.harbor import harbor_task


def tasks_naming(*files):
    return {"tasks.yaml": json.dumps({"tasks": [{"id": "a", "prompt": "Go", "files": files}]})}


# Each suite has the folder that its task's files come from.
SUITES = {
    "tasks": (tasks_naming("app"), "app"),
    "evals": ({"evals.json": evals({"files": ["app"]})}, "app"),
    "criteria": ({"a/task.md": "Go", "a/criteria.json": criteria()}, "a/app"),
    "harbor": (harbor_task(), "count/environment"),
    "dotnet": (dotnet(setup={"copy_test_files": True}), "app"),
    "waza": (waza(inputs={"prompt": "Go", "files": ["app"]}), "fixtures/app"),
    "plugin": (plugin("Fine", type="llm") | {"a/case.yaml": "context: {add_dirs: [app]}"}, "a/app"),
}
WAYS_IN = {
    "folder": lambda files, place: Bundle.from_path(write(place, files)),
    "upload": lambda files, _: upload(files),
    "zip": lambda files, _: upload({"suite.zip": zip_files(encoded(files))}),
}


@pytest.fixture(params=[(name, way) for name in SUITES for way in WAYS_IN], ids="-".join)
def suite(request, tmp_path):
    (files, folder), way_in = SUITES[request.param[0]], WAYS_IN[request.param[1]]
    beside = {f"{folder}/.env.example": "KEY=", f"{folder}/.env.local": "KEY=canary"}
    return read_suite(way_in(files | beside, tmp_path))


def given(suite):
    return [suite.files[path] for path in suite.tasks[0].suite_paths]


def test_a_template_is_given(suite):
    assert b"KEY=" in given(suite)


def test_a_template_reaches_a_server(suite):
    assert b"KEY=" in given(read_suite(Bundle.from_uploads([zipped(suite)])))


def test_a_private_file_is_withheld_and_named(suite):
    assert not any(b"canary" in data for data in suite.files.values())
    assert "/.env.local: this is private" in said(suite.warnings)


def test_a_suite_given_as_one_file_names_what_it_withholds(tmp_path):
    write(tmp_path, tasks_naming("app") | {"app/a.py": "", "app/.git/HEAD": ""})
    assert "app/.git: this is private" in said(
        read_suite(Bundle.from_path(tmp_path / "tasks.yaml")).warnings
    )


def test_an_uploaded_repository_names_what_it_withholds():
    skill = tasks_naming("app") | {"SKILL.md": SKILL, "app/a.py": "", "app/.env": ""}
    files = {f"notes/{path}": text for path, text in skill.items()} | {".git/HEAD": "", "a.md": ""}
    (member,) = unpacked_library(upload(files))
    assert "notes/app/.env: this is private" in said(member.warnings)


def test_a_private_file_that_no_task_would_get_goes_unmentioned():
    others = {"SKILL.md": SKILL, ".env": "", "app/a.py": "", "app/node_modules/x/.env": ""}
    assert "private" not in said(suite_of(tasks_naming("app") | others).warnings)


def test_a_private_file_that_a_task_names_is_refused_as_private():
    assert "`.env`, which is private" in refused(suite_of, tasks_naming(".env") | {".env": ""})


@pytest.mark.parametrize(
    "name",
    [
        ".env.sample",
        ".ENV.Template",
        ".env.dist",
        ".env-example",
        ".env.test.example",
        ".envrc.tpl",
    ],
)
def test_every_sort_of_template_is_read(name):
    assert not is_ignored(f"app/{name}")


@pytest.mark.parametrize(
    "path", [".env", ".envrc", ".env.example.local", ".env.example/.env", ".git/.env.example"]
)
def test_what_may_hold_real_values_is_not_read(path):
    assert is_ignored(path)
