"""Which skills a repository has, where links, submodules and ignored files are involved."""

from pathlib import Path

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.repository.skills import read_library, repository_of, unpacked_library
from evals.formats.suites.suite import own_suite
from evals.formats.validate import validate_all
from skilleval_web.resources import EXAMPLES
from tests.library.test_changes import planned
from tests.support.library import Repository, queries_text, skill_files, skill_text


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(target)


def members(folder="."):
    return read_library(repository_of(Path(folder)), Path(folder))


LINKS = {
    "a folder": (".claude/skills/a", "../../skills/a"),
    "a SKILL.md": (".claude/skills/a/SKILL.md", "../../../skills/a/SKILL.md"),
    "all the skills": (".claude/skills", "../skills"),
}


@pytest.mark.parametrize("folder", [".", ".claude", ".claude/skills", ".claude/skills/a"])
@pytest.mark.parametrize("kind", LINKS)
def test_an_edit_to_a_linked_skill_is_measured_once(repository, kind, folder):
    link(*LINKS[kind])
    repository.commit(skill_files("a"))
    assert planned(folder) == {}
    repository.write(skill_files("a", quality=-3))
    assert planned(folder) == {"a": ("a", 6)} and len(members(folder)) == 1


def test_a_linked_skill_that_is_named_by_itself_has_its_suite(repository):
    link(*LINKS["a SKILL.md"])
    repository.commit(skill_files("a"))
    (found,) = validate_all(Path(".claude/skills/a"))
    assert found.ok and len(found.suite.tasks) == 6


@pytest.mark.parametrize(
    ("path", "target"), [("rules.md", "../../shared/rules.md"), ("references", "../../shared")]
)
def test_an_edit_to_a_shared_file_changes_each_skill_that_links_to_it(repository, path, target):
    link(f"skills/a/{path}", target)
    repository.commit(skill_files("a") | skill_files("b") | {"shared/rules.md": "Right."})
    assert planned() == {}
    repository.write({"shared/rules.md": "Wrong."})
    assert planned() == {"a": ("a", 6)}


@pytest.mark.parametrize(
    "target",
    ["../../key.json", "../../.env", "../b/evals/notes.md", "../../../outside.md", "../.."],
)
def test_no_link_reaches_what_is_untracked_private_or_an_answer(repository, target):
    link("skills/a/notes.md", target)
    repository.commit(skill_files("a") | {".env": "MARK", "skills/b/evals/notes.md": "MARK"})
    repository.write({"key.json": "MARK", "../outside.md": "MARK"})
    (member,) = members("skills/a")
    assert list(member.skill.files) == ["SKILL.md"]
    assert any("symbolic link that is not followed" in str(each) for each in member.warnings)


def test_links_that_loop_dangle_or_leave_the_repository_find_no_skill(repository, tmp_path_factory):
    elsewhere = Repository(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.write(skill_files("stranger"))
    link("skills/out", elsewhere.folder / "skills")
    link("skills/self", "self")
    link("skills/up", "..")
    link("skills/nowhere", "missing")
    repository.commit(skill_files("a"))
    assert [member.name for member in members("skills")] == ["a"]
    assert planned() == {}


@pytest.fixture
def submodule(repository, tmp_path_factory):
    source = Repository(tmp_path_factory.mktemp("vendor"))
    source.commit(skill_files("theirs") | skill_files("other"))
    repository.commit(skill_files("a"))
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", source.folder, "vendor")
    repository.commit({})
    return Repository(repository.folder / "vendor")


@pytest.mark.parametrize("folder", [".", "vendor/skills"])
def test_an_untouched_submodule_is_not_run(submodule, folder):
    assert planned(folder, "HEAD") == {}


def test_a_submodule_that_moved_on_is_compared_with_its_earlier_commit(submodule):
    submodule.commit(skill_files("theirs", quality=-3))
    assert planned(".") == {"theirs": ("theirs", 6)}


def test_files_that_git_ignores_are_no_change(repository):
    repository.commit(skill_files("a") | {".gitignore": "*.log\nskills/installed/\n"})
    repository.write({"skills/a/build.log": "Built."} | skill_files("installed"))
    assert planned() == {}


def test_a_snapshot_among_earlier_results_is_no_skill(repository):
    snapshot = {"skills/a-workspace/skill-snapshot/SKILL.md": skill_text("a")}
    repository.write(skill_files("a") | snapshot)
    assert [member.folder for member in members()] == ["skills/a"]


def test_several_trigger_sets_beside_a_suite_are_all_its_queries(repository):
    sets = {
        "skills/a/evals/train_queries.json": queries_text(["one"]),
        "skills/a/evals/validation_queries.json": queries_text(["two"]),
    }
    repository.write(skill_files("a") | sets)
    (member,) = members()
    assert (len(member.suite.tasks), [query.text for query in member.queries]) == (
        6,
        ["one", "two"],
    )


def test_a_project_with_one_skill_gives_it_the_tasks_at_its_top():
    project = Bundle.from_path(EXAMPLES / "python-coding")
    (member,) = unpacked_library(project)
    assert len(member.suite.tasks) == len(own_suite(project).tasks) == 3


def test_tasks_at_the_top_of_a_project_with_two_skills_belong_to_neither():
    project = Bundle.from_path(EXAMPLES / "python-coding")
    project.files["skills/other/SKILL.md"] = skill_text("other").encode()
    assert [member.suite for member in unpacked_library(project)] == [None, None]
