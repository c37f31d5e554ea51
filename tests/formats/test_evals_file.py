import json

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import own_suite, read_suite
from tests.formats.samples import SKILL, evals, refused, said, suite_of, upload, write

FOLDER = {
    "SKILL.md": SKILL + "Follow GUIDE.md. MARK-BODY",
    "GUIDE.md": "MARK-BODY",
    "references/style.md": "MARK-BODY",
    "fixtures/old.txt": "old",
    "evals/files/a.csv": "a,b",
    "evals/files/deep/b.png": b"\x89PNG\0",
}


def checks(task) -> list[str]:
    return [dimension.description for dimension in task.rubric.dimensions]


def naming(*entries: str) -> dict[str, str | bytes]:
    return FOLDER | {"evals/evals.json": evals({"files": entries})}


def test_assertions_and_expectations_are_graded_alike():
    text = evals({"assertions": ["Names a colour"]}, {"expectations": ["Names a fruit"]})
    suite = suite_of({"evals.json": text})
    assert [checks(task) for task in suite.tasks] == [["Names a colour"], ["Names a fruit"]]


def test_each_sentence_is_one_pass_or_fail_share_of_a_hundred():
    objects = [{"id": 1, "text": "A"}, {"name": "n", "description": "B"}, {"check": "C"}]
    text = evals({"assertions": [*objects, "D", "A"], "expectations": ["E", "F"]})
    (task,) = suite_of({"evals.json": text}).tasks
    dimensions = task.rubric.dimensions
    assert checks(task) == list("ABCDEF")
    assert len({dimension.name for dimension in dimensions}) == 6
    assert all(dimension.pass_or_fail for dimension in dimensions)
    assert sum(dimension.max_score for dimension in dimensions) == pytest.approx(100)
    assert (task.rubric.pass_threshold, task.rubric.minimum_delta) == (None, None)


def test_without_sentences_the_expected_output_is_graded():
    assert checks(suite_of({"evals.json": evals({"assertions": []})}).tasks[0]) == ["A tidy note."]


def test_a_bare_list_with_any_kind_of_id_loads():
    cases = json.loads(evals({"id": 0}, {"id": "two"}, {}, {"id": None}))["evals"]
    suite = suite_of({"evals.json": json.dumps(cases)})
    assert [task.id for task in suite.tasks] == ["0", "two", "case-3", "case-4"]
    assert "bare list" in said(suite.warnings)


def test_nothing_but_the_prompt_reaches_the_model():
    keys = ("trap", "failure_mode", "context", "name", "expected_output", "assertions")
    case = dict.fromkeys(keys, "MARK-KEY")
    suite = suite_of({"evals.json": evals(case, case)})
    assert "MARK-KEY" not in suite.tasks[0].model_dump_json(exclude={"rubric"})
    assert said(suite.warnings).count("unknown key `trap`") == 1


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (evals({"asertions": ["A"]}), ":6: case number 1 has the unknown key `asertions`"),
        (evals({"must_contain": ["A"]}), "`must_contain` where it would have no effect"),
        (evals({"assertions": [{"type": "contains"}]}), "has nothing to look for"),
        (evals({"id": 1}, {"id": "1"}), "the id `1` is used twice"),
        (evals({"prompt": None}), "`prompt` is missing"),
        ('{"evals": [\n{"prompt": "a",}]}', ":2: this is not valid JSON"),
        ('{"evals": [],\n"evals": []}', ":2: the key `evals` is repeated"),
        ('[{"query": "q", "should_trigger": true}]', "this is a trigger set"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, problem):
    assert problem in refused(suite_of, {"evals.json": text})


@pytest.mark.parametrize(
    ("entry", "workspace"),
    [
        ("evals/files/a.csv", {"evals/files/a.csv": b"a,b"}),
        ("./files/a.csv", {"files/a.csv": b"a,b"}),
        ("files\\a.csv", {"files/a.csv": b"a,b"}),
        ("files/", {"files/a.csv": b"a,b", "files/deep/b.png": b"\x89PNG\0"}),
        ("fixtures/old.txt", {"fixtures/old.txt": b"old"}),
        ("../fixtures/old.txt", {"fixtures/old.txt": b"old"}),
    ],
)
def test_starting_files_are_found_by_every_way_in_and_travel_with_the_suite(
    entry, workspace, tmp_path
):
    folder = write(tmp_path / "notes", naming(entry))
    from_file = Bundle.from_path(folder / "evals/evals.json")
    suite = own_suite(Bundle.from_path(folder))
    assert {name: suite.files[path] for name, path in suite.tasks[0].files.items()} == workspace
    others = [
        read_suite(from_file),
        suite_of({"suite.zip": from_file.zipped()}),
        read_suite(Bundle.from_path(folder / "evals"), skill=Bundle.from_path(folder)),
        read_suite(upload({"evals.json": suite.files[suite.main_file]}), upload(FOLDER)),
        suite_of(suite.files),
    ]
    assert {other.digest for other in others} == {suite.digest}


@pytest.mark.parametrize(
    "entry", ["SKILL.md", "../SKILL.md", "references/style.md", "references", "GUIDE.md"]
)
def test_the_skills_own_files_never_reach_the_baseline(entry, tmp_path):
    folder = write(tmp_path, naming(entry))
    for suite in (
        suite_of(naming(entry)),
        read_suite(Bundle.from_path(folder / "evals/evals.json")),
    ):
        assert suite.tasks[0].files == {}
        assert b"MARK-BODY" not in b"".join(suite.files.values())
        assert f"`{entry}`, which would hand the baseline the skill" in said(suite.warnings)


def test_naming_the_evals_folder_does_not_hand_over_the_answers():
    suite = suite_of(naming("evals"))
    assert list(suite.tasks[0].files) == ["evals/files/a.csv", "evals/files/deep/b.png"]
    assert "holds answers" in said(suite.warnings)


def test_a_case_cannot_name_a_file_outside_the_skill_or_a_secret(tmp_path):
    write(tmp_path, {"canary.txt": "canary"})
    entries = ["../../canary.txt", str(tmp_path / "canary.txt"), ".env", "link/canary.txt"]
    folder = write(tmp_path / "notes", naming(*entries) | {".env": "canary"})
    (folder / "link").symlink_to(tmp_path)
    suite = read_suite(Bundle.from_path(folder / "evals/evals.json"))
    assert list(suite.files) == ["evals.json"]
    assert said(suite.warnings).count("was not found") == 3
    assert "`.env`, which is private" in said(suite.warnings)


def test_a_changed_starting_file_makes_a_new_version():
    files = naming("files/a.csv")
    assert suite_of(files).digest != suite_of(files | {"evals/files/a.csv": "a,c"}).digest
