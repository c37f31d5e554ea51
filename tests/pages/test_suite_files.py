"""A suite with starting files and hidden tests is stored whole, whichever way it comes in."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evals.formats.files.archive import zip_files
from evals.models import Policy, SkillVersion, SuiteVersion
from evals.plans.options import Options
from skilleval_web.cli.flags import InputFlags
from skilleval_web.cli.paths import comparison_of
from skilleval_web.cli.running import uploads
from tests.formats.samples import SKILL, encoded, suite_of, write
from tests.support.api import Api
from tests.support.runs import MODELS

TASKS = """tasks:
  - id: totals
    prompt: Add totals.
    files: [in/sales.xlsx, {path: rates.csv, source: in/rates.csv}, {path: a.md, content: A}]
    expectations: [{text: Uses formulas, weight: 2}, Says so]
    assertions:
      file_exists: sales.xlsx
      file_not_contains: {path: a.md, pattern: TODO}
      did_not_run: 'rm '
    verify: {command: python3 qa/check.py, files: qa, timeout: 30, keep: conftest.py}
"""
FOLDER = encoded(
    {
        "SKILL.md": SKILL,
        "tasks.yaml": TASKS,
        "in/sales.xlsx": b"PK\x03\x04\x00\xff\r\n",
        "in/rates.csv": "\ufeffa,b\r\n1,2\r\n",
        "qa/check.py": "HIDDEN",
        "qa/__init__.py": "",
    }
)
WHOLE = suite_of(FOLDER)


def save(member, **fields):
    assert member.post("/upload", MODELS | {"runs": "1", "action": "save"} | fields).url
    return SuiteVersion.objects.get()


def as_a_zip(member, folder=""):
    zipped = zip_files({f"{folder}{path}": data for path, data in FOLDER.items()})
    return save(member, skill=SimpleUploadedFile("notes.zip", zipped))


def as_a_repository(member):
    return as_a_zip(member, "repo/skills/notes/")


def as_a_folder(member):
    files = [SimpleUploadedFile("file", data) for data in FOLDER.values()]
    return save(member, skill=files, skill_paths=json.dumps([f"notes/{path}" for path in FOLDER]))


def assert_stored_whole():
    suite = SuiteVersion.objects.get().read()
    assert (suite.tasks, suite.files) == (WHOLE.tasks, WHOLE.files)
    assert list(SkillVersion.objects.get().manifest) == ["SKILL.md"]


@pytest.mark.parametrize("upload", [as_a_zip, as_a_repository, as_a_folder])
def test_an_upload_stores_the_suite_whole_and_none_of_it_in_the_skill(member, upload):
    upload(member)
    assert_stored_whole()


def test_the_command_line_sends_it_whole_to_a_server(member, tmp_path, needs_bubblewrap):
    Policy.objects.create(pk=1, allows_hidden_tests=True)
    comparison = comparison_of(write(tmp_path / "notes", FOLDER), None, InputFlags())
    sent = uploads.comparison(comparison, Options(**MODELS))
    files = {field: SimpleUploadedFile(*file) for field, file in sent.files}
    response = Api().post(f"/api/v1{sent.route}", sent.fields | files)
    assert response.status_code == 202, response.text
    assert_stored_whole()


def test_a_download_reads_back_as_the_same_suite(member):
    with ZipFile(BytesIO(member.get(f"/suites/{as_a_zip(member).pk}/download").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert suite_of(files).digest == WHOLE.digest


@pytest.mark.parametrize(
    ("path", "typed", "stored"),
    [
        (
            "tasks.yaml",
            TASKS.replace("Add", "Sum").replace("\n", "\r\n"),
            TASKS.replace("Add", "Sum"),
        ),
        ("starting-files/qa/check.py", "STRICTER\r\n", "STRICTER\n"),
        ("starting-files/in/rates.csv", "a,b\r\n1,3\r\n", "\ufeffa,b\r\n1,3\r\n"),
    ],
)
def test_the_editor_changes_one_file_and_keeps_its_line_ends(member, path, typed, stored):
    member.post(f"/suites/{as_a_zip(member).pk}/edit?file={path}", {"text": typed})
    assert SuiteVersion.objects.get(number=2).files() == WHOLE.files | {path: stored.encode()}
