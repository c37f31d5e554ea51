"""A suite may be a stranger's, and a fault in it is found as it is read."""

import pytest

from evals.commits import mirror
from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.repository.revisions import library_at
from evals.formats.repository.skills import repository_of, unpacked_library
from evals.formats.suites.suite import read_suite
from tests.support.projects import write_skill


@pytest.mark.parametrize(
    ("repository", "message"),
    [
        ({"path": "../app", "ref": "v9"}, "has no commit `v9`"),
        ({"path": "../app", "ref": "--all"}, "has no commit `--all`"),
        ({"path": "../gone"}, "was not found"),
        ({"path": ".."}, "not the top folder of a git repository"),
        ({"path": "../app", "branch": "main"}, "unknown key"),
        ({"ref": "main"}, "either `path` or `url`"),
        ({"url": "https://me:secret@example.com/a"}, "no name or password"),
        ({"url": "file:///etc"}, "Give an https"),
    ],
)
def test_a_fault_names_its_place_and_its_fix(read, repository, message):
    with pytest.raises(InputError, match=rf"tasks.yaml:\d+: .*{message}") as refusal:
        read(repository=repository)
    assert "secret" not in str(refusal.value)


def test_a_repository_past_the_limits_is_refused(read, monkeypatch):
    monkeypatch.setattr(mirror, "MOST_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        read()


@pytest.mark.parametrize("path", ["../app", "link"])
def test_a_path_cannot_leave_the_working_folder(app, read, tmp_path, monkeypatch, path):
    (tmp_path / "greeter").mkdir()
    (tmp_path / "greeter/link").symlink_to(app.folder)
    monkeypatch.chdir(tmp_path / "greeter")
    with pytest.raises(InputError, match="lies outside the suite's own repository"):
        read(repository=path)


def test_an_upload_follows_no_path(app, tmp_path):
    skill = write_skill(tmp_path / "greeter", repository=str(app.folder))
    files = [(file.name, file.read_bytes()) for file in skill.iterdir()]
    [member] = unpacked_library(Bundle.from_uploads(files))
    assert "an upload or a zip cannot follow" in member.faults


def test_a_stored_suite_reads_back_to_the_same_commits(read):
    suite = read().suite
    assert read_suite(Bundle(suite.files)).digest == suite.digest


def test_head_in_an_earlier_suite_is_that_suites_commit(app):
    write_skill(app.folder / "skills/greeter", repository="../..")
    base = app.commit({})
    app.commit({"app.py": "x = 3"})
    skills = app.folder / "skills"
    [earlier] = library_at(repository_of(skills), skills, base, "base")
    assert earlier.suite.tasks[0].repository.commit == base


def test_submodules_and_lfs_files_are_named(app, read):
    app.commit({".gitattributes": "*.bin filter=lfs diff=lfs -text\n"})
    app.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    app.git("commit", "--message=Add a submodule")
    told = " ".join(map(str, read(repository="../app").suite.warnings))
    assert "left as empty folders" in told and "left as pointers" in told


def test_variables_are_taken_as_they_are_written(read, tmp_path):
    read()
    with (tmp_path / "greeter/tasks.yaml").open("a") as suite:
        suite.write("env: {CI: true, VERSION: 3.10, HOME_TOO: $HOME}\n")
    [task] = read_suite(Bundle.from_path(tmp_path / "greeter")).tasks
    assert task.env == {"CI": "true", "VERSION": "3.10", "HOME_TOO": "$HOME"}
