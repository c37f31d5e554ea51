"""CLAUDE.md and AGENTS.md, measured against their absence and against an earlier version."""

from pathlib import Path

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.plans.options import OptionError
from tests.support import library, planted
from tests.support.clients import MODELS
from tests.support.library import Repository
from tests.support.runs import FLAGS, as_json
from tests.support.steering import asked, obeying, read, rules, spots, suite
from tests.support.talking import commanding

in_clients = pytest.mark.parametrize(
    "runner", [pytest.param(r, marks=pytest.mark.slow) for r in MODELS]
)
FROM_THE_PROJECT = {"repository": {"path": "../..", "ref": "start"}}


def qualities_told(provider):
    return sorted(planted.qualities(each.text) for each in asked(provider) if not each.turn)


@pytest.fixture
def app(tmp_path, monkeypatch):
    """Its tasks start from a commit that has an earlier AGENTS.md."""
    monkeypatch.chdir(tmp_path)
    app = Repository(tmp_path)
    app.commit({"AGENTS.md": rules(1), "app.py": "x = 1\n"})
    app.git("tag", "start")
    app.commit({"AGENTS.md": rules(3), "evals/AGENTS.md/tasks.yaml": suite(**FROM_THE_PROJECT)})
    return app


def test_only_the_candidate_is_given_the_file(runner, measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    files = {"AGENTS.md": rules(3), "tasks.yaml": suite()}
    summary = measure(runner, read(tmp_path, files, "AGENTS.md"))
    assert qualities_told(provider) == [[], [3]]
    assert (as_json(summary)["skillName"], spots(summary)) == ("AGENTS.md", {})


@pytest.mark.parametrize("runner", ["chat", pytest.param("claude-code", marks=pytest.mark.slow)])
def test_its_imports_come_with_it(runner, measure, provider, tmp_path):
    files = {
        "CLAUDE.md": rules(1, "See @docs/style.md, and never `@docs/old.md`. Ask @anna."),
        "docs/style.md": "Write with QUALITY 2.\n@more.md\n",
        "docs/more.md": "And with QUALITY 4.\n",
        "docs/old.md": "QUALITY 8\n",
        "tasks.yaml": suite(),
    }
    provider.respond = planted.acting(obeying)
    measure(runner, read(tmp_path, files, "CLAUDE.md"))
    assert list(map(sorted, qualities_told(provider))) == [[], [1, 2, 4]]


def test_an_import_is_never_read_from_outside_the_project_or_from_a_suite(tmp_path):
    project = Repository(tmp_path / "app")
    imports = "@../secret.md @~/.ssh/key.md @.env @evals/answers.md @link.md @kept.md"
    project.commit({"CLAUDE.md": imports, "evals/answers.md": "42", "kept.md": "Kept."})
    (tmp_path / "secret.md").write_text("SECRET")
    (project.folder / "link.md").symlink_to(tmp_path / "secret.md")
    project.commit({})
    project.write({".env": "KEY=SECRET"})
    skill = read_skill(Bundle.from_path(project.folder / "CLAUDE.md"))
    assert list(skill.supporting_files) == ["kept.md"]


@pytest.mark.parametrize(
    "runner", ["agent", *(pytest.param(r, marks=pytest.mark.slow) for r in MODELS)]
)
def test_it_takes_the_place_of_the_repositorys_copy_in_both_arms(
    runner, measure, provider, app, arm
):
    look = "git log -p --all | grep -c 'with QUALITY'; git status --short"
    provider.respond = planted.acting(
        lambda seen: obeying(seen) if seen.turn else commanding(seen, look)
    )
    summary = measure(runner, read(app.folder, {}, "AGENTS.md"), allow=("shell",))
    assert qualities_told(provider) == [[], [3]]
    printed = [each.tool_results[-1] for each in asked(provider) if each.turn]
    assert len(printed) == 2
    assert not any("AGENTS.md" in each for each in printed)
    assert "AGENTS.md" not in next(each for each in provider.requests if each.is_judge).text
    assert not spots(summary)


@in_clients
def test_two_versions_are_read_as_the_projects_memory(runner, measure, provider, tmp_path):
    provider.respond = planted.acting(obeying)
    files = {"old/AGENTS.md": rules(1), "new/AGENTS.md": rules(3), "new/tasks.yaml": suite()}
    measure(runner, read(tmp_path, files, "new/AGENTS.md", "old/AGENTS.md"))
    assert qualities_told(provider) == [[1], [3]]
    assert all(each.messages[-1][1].endswith("Question 0?") for each in asked(provider))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runner", "name", "files", "reason"),
    [
        ("codex", "CLAUDE.md", {}, "Codex does not read CLAUDE.md"),
        ("claude-code", "AGENTS.md", {"CLAUDE.md": "Be brief."}, "reads the project's CLAUDE.md"),
        ("codex", "AGENTS.md", {"AGENTS.override.md": "Be brief."}, "AGENTS.override.md in place"),
    ],
)
def test_a_client_that_would_not_read_it_is_refused(runner, name, files, reason, measure, tmp_path):
    task = {"files": [{"path": path, "content": text} for path, text in files.items()]}
    comparison = read(tmp_path, {name: rules(3), "tasks.yaml": suite(task=task)}, name)
    with pytest.raises(OptionError, match=reason):
        measure(runner, comparison)


@pytest.mark.slow
def test_a_repositorys_file_that_hides_it_stops_the_run_before_any_call(measure, provider, app):
    app.commit({"CLAUDE.md": "Be brief."})
    app.git("tag", "--force", "start")
    summary = measure("claude-code", read(app.folder, {}, "AGENTS.md"))
    assert "reads the project's CLAUDE.md in place of AGENTS.md" in summary.run.cause
    assert not provider.requests


@pytest.mark.slow
@pytest.mark.parametrize("as_a_link", [False, True])
def test_claude_code_reads_it_through_the_repositorys_claude_md(as_a_link, measure, provider, app):
    if as_a_link:
        Path("CLAUDE.md").symlink_to("AGENTS.md")
    app.commit({} if as_a_link else {"CLAUDE.md": "@AGENTS.md\n"})
    app.git("tag", "--force", "start")
    provider.respond = planted.acting(obeying)
    measure("claude-code", read(app.folder, {}, "AGENTS.md"))
    assert qualities_told(provider) == [[], [3]]


def test_its_versions_share_a_history(project, provider):
    provider.respond = planted.acting()
    for quality in (3, -3):
        Repository(project.folder).write({"CLAUDE.md": rules(quality), "tasks.yaml": suite(6)})
        project.run("CLAUDE.md", *FLAGS)
    history = project.run("history", "CLAUDE.md").stdout
    assert all(word in history for word in ("v1", "v2", "helps", "hurts"))


def test_a_drafted_suite_is_found_by_the_next_run(project, provider):

    provider.respond = library.acting
    Repository(project.folder).write({"CLAUDE.md": rules(3)})
    assert project.run("eval", "generate", "CLAUDE.md", *FLAGS[:2], "--count", 6).returncode == 0
    assert project.report("CLAUDE.md", *FLAGS)["verdict"] == "helps"
