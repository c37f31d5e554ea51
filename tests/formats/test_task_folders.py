import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import own_suite, read_suite
from tests.formats.samples import (
    CORE,
    SKILL,
    TASKS,
    criteria,
    evals,
    refused,
    said,
    suite_of,
    upload,
    write,
)


def task_folder(name: str, rubric: str = criteria()) -> dict[str, str]:
    return {f"{name}/task.md": "Build it.\r\n", f"{name}/criteria.json": rubric}


def test_a_task_folder_gets_default_thresholds_and_descriptions():
    suite = suite_of(task_folder("cart", criteria(context="Look for tests.")))
    (task,) = suite.tasks
    assert (suite.format.name, suite.main_file) == ("criteria", "cart/task.md")
    assert (task.id, task.prompt, task.context) == ("cart", "Build it.", "")
    assert (task.rubric.pass_threshold, task.rubric.minimum_delta) == (70, 10)
    assert task.rubric.guidance == "Look for tests."
    assert {item.name: item.max_score for item in task.rubric.dimensions} == CORE
    assert all(item.description.endswith(".") for item in task.rubric.dimensions)


def test_a_checklist_needs_no_core_dimensions_and_zero_is_a_threshold():
    rubric = criteria({"A": 62.5, "B": 37.5}, "checklist", pass_threshold=0, minimum_delta=0)
    suite = suite_of(task_folder("cart", rubric))
    assert (suite.tasks[0].rubric.pass_threshold, suite.tasks[0].rubric.minimum_delta) == (0, 0)
    assert "`A` has no description" in said(suite.warnings)


def test_starting_files_leave_out_the_rubric_and_notes_on_it():
    more = {"cart/lib/cart.rb": "", "cart/tasks.yaml": TASKS, "cart/metadata.json": "{}"}
    (task,) = suite_of(task_folder("cart") | more).tasks
    assert task.files == {"lib/cart.rb": "cart/lib/cart.rb", "tasks.yaml": "cart/tasks.yaml"}


@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        (["one"], ["one"]),
        (["skills/a/one", "skills/b/two"], ["one", "two"]),
        (["skills/a/basic", "skills/b/basic"], ["a/basic", "b/basic"]),
    ],
)
def test_folders_name_their_tasks_and_read_back_the_same(folders, ids, tmp_path):
    for folder in folders:
        write(tmp_path, task_folder(folder) | {f"{folder}/src/a.py": "pass"})
    bundle = Bundle.from_path(tmp_path)
    suite = read_suite(bundle)
    assert [task.id for task in suite.tasks] == ids
    assert suite_of(suite.files).digest == suite.digest
    assert suite_of({"suite.zip": bundle.zipped()}).digest == suite.digest


@pytest.mark.parametrize("name", ["task.md", "criteria.json"])
def test_a_path_to_either_file_brings_its_folder(name, tmp_path):
    write(tmp_path, task_folder("cart"))
    assert read_suite(Bundle.from_path(tmp_path / "cart" / name)).tasks[0].id == "cart"


@pytest.mark.parametrize(
    ("rubric", "problem"),
    [
        (criteria(CORE | {"speed": 5}), ":2: the `max_score` values add up to 105"),
        (criteria({"correctness": 100}), "lacks skill_adherence, code_quality"),
        (criteria({"a": 50, "A": 50}, "checklist"), "`A` is used twice"),
        (criteria({"a": 110, "b": -10}, "checklist"), "greater than 0"),
        (criteria({"a": "12,5"}, "checklist"), "is not a number"),
        (criteria({"a": True, "b": 99}, "checklist"), "should be a number"),
        (criteria(pass_threshold=float("nan")), "`pass_threshold` is not valid"),
        (criteria(passThreshold=90), "Did you mean `pass_threshold`?"),
        ("{}", "either `dimensions` or `checklist`"),
        ("[]", "not a set of keys and values"),
    ],
)
def test_a_faulty_rubric_is_refused_with_the_cause(rubric, problem):
    message = refused(suite_of, task_folder("cart", rubric))
    assert message.startswith("cart/criteria.json:")
    assert problem in message


def test_no_task_vanishes_for_want_of_a_file_and_all_are_reported():
    files = task_folder("a", "{") | {"b/task.md": "Do", "c/criteria.json": criteria()}
    lines = refused(suite_of, files | task_folder("d") | {"d/task.md": ""}).splitlines()
    places = [line.partition(":")[0] for line in lines]
    assert places == ["a/criteria.json", "b/task.md", "c/criteria.json", "d/task.md"]


def test_a_skills_own_suite_is_its_tasks_then_its_evals_then_its_task_folders():
    files = {"SKILL.md": SKILL}
    assert own_suite(upload(files)) is None
    files |= task_folder("evals/one")
    assert own_suite(upload(files)).format.name == "criteria"
    files |= {"evals/evals.json": evals({})}
    assert own_suite(upload(files)).format.name == "evals"
    assert own_suite(upload(files | {"tasks.yaml": TASKS})).format.name == "tasks"


def test_of_several_suites_none_is_picked_silently():
    assert "`a.yaml`, `b.yaml`" in refused(suite_of, {"a.yaml": TASKS, "b.yaml": TASKS})
