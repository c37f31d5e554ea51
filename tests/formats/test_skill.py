import pytest

from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from tests.formats.samples import (
    SKILL,
    TASKS,
    criteria,
    encoded,
    evals,
    refused,
    said,
    skill_of,
    write,
)

FILES = {"SKILL.md": SKILL, "references/style.md": "Short.\n", "assets/logo.png": b"\x89PNG\r\n\0"}


@pytest.mark.parametrize(
    "saved", ["\ufeff" + SKILL, SKILL.replace("\n", "\r\n"), SKILL.replace("\n", "\r")]
)
def test_a_bom_or_other_line_ends_make_no_new_version(saved):
    clean = skill_of(FILES)
    skill = skill_of(FILES | {"SKILL.md": saved, "references/style.md": "\ufeffShort.\r\n"})
    assert (skill.name, skill.description, skill.body) == (
        clean.name,
        clean.description,
        clean.body,
    )
    assert (skill.digest, skill.warnings) == (clean.digest, ())


@pytest.mark.parametrize(
    "change",
    [{"references/style.md": "Long."}, {"new.md": ""}, {"assets/logo.png": b"\x89PNG\n\0"}],
)
def test_any_other_change_makes_a_new_version(change):
    assert skill_of(FILES | change).digest != skill_of(FILES).digest


def test_every_way_in_gives_the_same_version(tmp_path):
    folder = write(tmp_path / "notes", FILES | {"tasks.yaml": TASKS})
    from_folder = Bundle.from_path(folder)
    (tmp_path / "notes.skill").write_bytes(from_folder.zipped())
    skills = [
        read_skill(from_folder),
        read_skill(Bundle.from_path(folder / "SKILL.md")),
        read_skill(Bundle.from_path(tmp_path / "notes.skill")),
        skill_of({"flat.zip": zip_files(encoded(FILES))}),
        skill_of({f"repo/skills/notes/{path}": data for path, data in FILES.items()}),
        skill_of({f"notes\\{path}".replace("/", "\\"): data for path, data in FILES.items()}),
        skill_of(read_skill(from_folder).files),
    ]
    assert {(skill.digest, skill.body) for skill in skills} == {
        (skill_of(FILES).digest, "# Notes\n\nBe brief.")
    }


def test_a_zip_made_on_a_mac_is_one_skill_with_one_file():
    files = {"notes/SKILL.md": SKILL, "notes/.DS_Store": "", "__MACOSX/notes/._SKILL.md": b"\0"}
    skill = skill_of({"Archive.zip": zip_files(encoded(files))})
    assert (skill.name, list(skill.files), skill.warnings) == ("notes", ["SKILL.md"], ())


def test_of_nested_skills_the_outer_one_is_read():
    skill = skill_of({"notes/SKILL.md": SKILL, "notes/examples/demo/SKILL.md": "Demo"})
    assert (skill.name, list(skill.files)) == ("notes", ["SKILL.md", "examples/demo/SKILL.md"])


def test_two_skills_side_by_side_are_both_named_and_neither_is_picked():
    message = refused(skill_of, {"a/SKILL.md": SKILL, "b/deep/SKILL.md": SKILL})
    assert "`a/SKILL.md`, `b/deep/SKILL.md`" in message


@pytest.mark.parametrize("name", ["skill.md", "SKILL (1).md", "notes-v2.md"])
def test_a_skill_under_another_file_name_loads_with_a_warning(name):
    skill = skill_of({name: SKILL})
    assert skill.digest == skill_of({"SKILL.md": SKILL}).digest
    assert "hosts look for `SKILL.md`" in said(skill.warnings)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({}, "no SKILL.md"),
        ({"tasks.yaml": TASKS}, "no SKILL.md"),
        ({"SKILL.md": " \n"}, "is empty"),
    ],
)
def test_what_is_no_skill_is_refused(files, problem):
    assert problem in refused(skill_of, files)


@pytest.mark.parametrize(
    "withheld",
    [
        {"evals/evals.json": evals({}), "evals/files/input.txt": "x"},
        {"Evals/notes.md": "x"},
        {"tasks.yaml": "broken: ["},
        {"suites/hard.yml": TASKS + "  - broken: ["},
        {"tasks.yaml.bak": TASKS},
        {"tests/cases.json": evals({})},
        {"triggers.json": '[{"query": "q", "should_trigger": true}]'},
        {"bench/one/task.md": "Do", "bench/one/criteria.json": criteria(), "bench/one/a.py": ""},
        {"report.json": '{"avgDiff": 1, "results": [{"taskId": "a"}]}'},
        {".env": "KEY=1", "scripts/.env.local": "KEY=1", "skill-bench.json": "{}"},
        {".git/config": "", ".skilleval/db.sqlite3": "", ".skill-bench-history.json": "[]"},
        {"Thumbs.db": "", "scripts/__pycache__/a.pyc": "", "node_modules/a/index.js": ""},
    ],
)
def test_answers_secrets_and_litter_are_never_part_of_a_skill(withheld):
    assert skill_of(FILES | withheld).files == encoded(FILES)


def test_a_file_that_only_resembles_a_suite_stays():
    playbook = {"assets/site.yaml": "- hosts: all\n  tasks:\n    - name: Ping\n"}
    assert "assets/site.yaml" in skill_of(FILES | playbook).files
