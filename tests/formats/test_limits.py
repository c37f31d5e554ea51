import struct
import tracemalloc
from collections.abc import Iterator

import pytest

from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.limits import MB
from tests.formats.samples import SKILL, TASKS, evals, refused, skill_of, suite_of, upload

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20)
)
MERGE_BOMB = "a0: &a0 {k: v}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)
)
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))
LONG_ALIAS = f"a: &a {'x' * 30_000}\nb: [{'*a, ' * 1000}]\n"


@pytest.fixture
def traced() -> Iterator[None]:
    tracemalloc.start()
    yield
    tracemalloc.stop()


def peak_bytes() -> int:
    return tracemalloc.get_traced_memory()[1]


def claiming(size: int, archive: bytes) -> bytes:
    """The zip with every entry's unpacked size replaced in its directory."""
    head, *records = archive.split(b"PK\x01\x02")
    forged = (record[:20] + struct.pack("<I", size) + record[24:] for record in records)
    return b"PK\x01\x02".join([head, *forged])


@pytest.mark.parametrize(
    ("count", "size", "problem"),
    [(1, 51 * MB, "larger than 50 MB"), (5, 41 * MB, "more than 200 MB"), (2001, 1, "2,000 files")],
)
def test_a_zip_past_a_limit_is_refused_by_its_directory_alone(count, size, problem):
    archive = claiming(size, zip_files({str(number): b"x" for number in range(count)}))
    assert problem in refused(upload, {"a.zip": archive})


def test_an_entry_that_lies_about_its_size_is_not_unpacked(traced):
    archive = claiming(10, zip_files({"a": bytes(30 * MB)}))
    tracemalloc.reset_peak()
    assert "damaged" in refused(upload, {"a.zip": archive})
    assert peak_bytes() < 5 * MB


def test_a_zip_of_countless_entries_is_not_opened():
    assert "50,000 files and folders" in refused(upload, {"a.zip": b"PK\x01\x02" * 50_001})


def test_a_huge_file_on_disk_is_not_read(tmp_path, traced):
    with (tmp_path / "tasks.yaml").open("wb") as file:
        file.truncate(51 * MB)
    for path in (tmp_path, tmp_path / "tasks.yaml"):
        assert "larger than 50 MB" in refused(Bundle.from_path, path)
    assert peak_bytes() < 5 * MB


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (ALIAS_BOMB, "each use of an alias"),
        (MERGE_BOMB, "each use of an alias|nested more than 32"),
        (LONG_ALIAS, "each use of an alias"),
        (ALIAS_TOWER, "nested more than 32 deep"),
        ("a: " + "[" * 500 + "]" * 500 + "\n", "nested more than 32 deep"),
    ],
    ids=["aliases", "merges", "long alias", "alias tower", "brackets"],
)
def test_yaml_that_expands_or_nests_is_refused_in_little_memory(text, problem, traced):
    for message in (
        refused(suite_of, {"tasks.yaml": text}),
        refused(skill_of, {"SKILL.md": f"---\n{text}---\nBody"}),
    ):
        assert any(part in message for part in problem.split("|"))
    assert peak_bytes() < 5 * MB


def test_an_alias_cannot_hold_itself():
    assert "nothing defines it" in refused(suite_of, {"tasks.yaml": "tasks: &a [*a]"})


def test_json_that_nests_or_sprawls_is_refused():
    assert "nested more than 32" in refused(suite_of, {"evals.json": "[" * 100_000})
    assert "250,000 values" in refused(suite_of, {"evals.json": f"[{'0,' * 250_000}0]"})


def test_two_thousand_tasks_are_the_most():
    text = "tasks:\n" + "".join(f"- {{id: {n}, prompt: Go}}\n" for n in range(2000))
    assert len(suite_of({"tasks.yaml": text}).tasks) == 2000
    assert "2,001 tasks" in refused(suite_of, {"tasks.yaml": text + "- {id: x, prompt: Go}"})


def test_a_skill_file_is_at_most_a_megabyte():
    assert skill_of({"SKILL.md": SKILL.ljust(MB)}).name == "notes"
    assert "limit of 1 MB" in refused(skill_of, {"SKILL.md": SKILL.ljust(MB + 1)})


def test_what_is_slow_to_check_is_counted_over_the_whole_suite():
    keys = {f"q{number}": 1 for number in range(1002)}
    assert "1,000 unknown keys" in refused(suite_of, {"evals.json": evals(keys)})
    files = {f"data/{number}": "" for number in range(100)}
    files["evals.json"] = evals(*[{"files": "data"}] * 501)
    assert "50,000 files between them" in refused(suite_of, files)
    repeats = TASKS + f"    assertions: {{regex_match: {['a{4000}'] * 200}}}"
    assert "too many long repeats" in refused(suite_of, {"tasks.yaml": repeats})
