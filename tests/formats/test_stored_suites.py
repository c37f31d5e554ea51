"""A stored suite keeps the tasks that it was read as, whatever a later parser makes of it."""

import json
from importlib import import_module

import pytest

from evals.engine.storage.versions import store_files, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import read_suite
from evals.models import ParsedSuite, Skill
from tests.formats.samples import criteria, encoded, evals, said, suite_of
from tests.formats.test_task_work import FOLDER, one_task
from tests.support.harbor import harbor_task

parse = import_module("evals.migrations.0017_parse_stored_suites").parse

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:abc\nsize 3\n"
TASK_FOLDER = {"a/task.md": "Go", "a/criteria.json": criteria()}
CASE = {"id": "a", "prompt": "Go", "expectations": ["Is brief"]}


@pytest.fixture
def skill(db):
    return Skill.objects.create(name="notes")


@pytest.mark.parametrize(
    "files",
    [
        FOLDER,
        {"evals.json": evals({})},
        {"evals.json": evals({"expected_output": ""})},
        TASK_FOLDER,
        harbor_task(),
    ],
)
def test_a_suite_reads_back_as_it_was_stored(skill, files):
    suite = suite_of(files)
    assert store_suite(skill, suite).read() == suite


def test_a_stored_suite_does_not_depend_on_how_its_source_is_parsed(skill):
    version = store_suite(skill, suite := suite_of(FOLDER))
    version.manifest |= store_files({"tasks.yaml": b"not a suite to today's parser"})
    assert version.read().tasks == suite.tasks


def test_the_same_tasks_in_two_formats_are_two_suites(skill):
    as_evals = suite_of({"evals.json": json.dumps({"evals": [CASE]})})
    as_tasks = suite_of({"tasks.yaml": json.dumps({"tasks": [CASE]})})
    assert as_evals.tasks == as_tasks.tasks
    versions = [store_suite(skill, each) for each in (as_evals, as_tasks)]
    assert [each.read().format.default_scoring for each in versions] == ["graded", "pairwise"]


def test_a_suite_that_no_longer_matches_its_digest_says_so(skill):
    version = store_suite(skill, suite_of(FOLDER))
    row = ParsedSuite.objects.get()
    row.data["tasks"].pop()
    row.save()
    assert "no longer the tasks that were stored" in said(version.read().warnings)


@pytest.mark.parametrize("keys", [{"files": ["gone"], "environment": "prod"}, {"verify": "true"}])
def test_a_suite_of_the_first_release_stays_as_it_was_though_its_keys_now_have_a_meaning(keys):
    digest = suite_of(one_task()).digest
    assert parse(encoded({"tasks.yaml": one_task(**keys)["tasks.yaml"]}), digest).digest == digest


def test_a_typed_check_that_the_first_release_stored_stays_a_sentence():
    digest = suite_of({"evals.json": evals({"assertions": ["Sponsored"]})}).digest
    stored = evals({"assertions": [{"check": "not_contains", "text": "Sponsored"}]})
    assert parse(encoded({"evals.json": stored}), digest).digest == digest


@pytest.mark.parametrize(
    "more", [{"a/big.bin": POINTER}, {"a/task.toml": "", "a/instruction.md": ""}]
)
def test_the_first_releases_task_folder_keeps_starting_files_that_now_mean_more(more):
    (task,) = parse(encoded(TASK_FOLDER | more), digest="").tasks
    assert set(task.files.values()) == set(more)


def test_a_stored_suite_that_no_parser_reads_does_not_stop_an_upgrade():
    suite = parse({"tasks.yaml": b"tasks: ["}, read_suite(Bundle(encoded(TASK_FOLDER))).digest)
    assert (suite.tasks, suite.main_file, len(suite.warnings)) == ((), "tasks.yaml", 1)
