"""A pull request that edits an instruction file, a plugin's part or a file that skills share."""

from pathlib import Path

import pytest

from evals.batches.changes import change_since
from evals.batches.plan import library_work
from evals.formats.files.bundle import Bundle
from evals.formats.repository.skills import repository_of, unpacked_library
from evals.plans.options import Options
from evals.plans.rules import Rules
from skilleval_web.cli.running import uploads
from tests.support.library import Repository
from tests.support.models import MODELS
from tests.support.steering import plugin, rules, suite, written

OPTIONS = [Options(**MODELS)]
GREET = "skills/greet/SKILL.md"
SHARING = {
    GREET: written("greet", "Read ${CLAUDE_PLUGIN_ROOT}/shared/voice.md first."),
    "shared/voice.md": "Be warm.",
    "shared/unused.md": "Nobody reads this.",
    "skills/greet/tasks.yaml": suite(2),
}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Repository(tmp_path)


def planned(repository, before, after, path=".", whole=False):
    """Give each run's candidate, its baseline and its number of tasks. A server plans the same."""
    repository.commit(before)
    repository.git("switch", "--create", "topic")
    repository.commit(after)
    path = Path(path)
    found = repository_of(path if path.is_dir() else path.parent)
    now, then, _ = change_since("main", found, path, whole=whole)

    def runs(now, then):
        requests = library_work(now, OPTIONS, Rules(), then).requests
        return [
            (r.candidate.name, r.baseline and r.baseline.name, len(r.plan.tasks)) for r in requests
        ]

    files = uploads.library(now, then, OPTIONS).files
    sent = [unpacked_library(Bundle.from_uploads([file])) for _, file in files]
    assert runs(*sent) == runs(now, then)
    return runs(now, then)


@pytest.mark.parametrize(
    ("file", "tasks", "path"),
    [
        ("AGENTS.md", "evals/AGENTS.md/tasks.yaml", "."),
        ("AGENTS.md", "evals/AGENTS.md/tasks.yaml", "AGENTS.md"),
        ("api/CLAUDE.md", "api/tasks.yaml", "."),
        (".claude/CLAUDE.md", "evals/claude/tasks.yaml", ".claude/CLAUDE.md"),
    ],
)
def test_an_edited_instruction_file_is_measured_on_its_old_suite(file, tasks, path, repository):
    before, after = {file: rules(1), tasks: suite(3)}, {file: rules(2), tasks: suite(1)}
    name = file.removeprefix("api/")
    assert planned(repository, before, after, path) == [(name, name, 3)]


def test_an_edit_to_a_file_that_it_imports_is_an_edit_to_it(repository):
    before = {"CLAUDE.md": "@docs/style.md", "docs/style.md": rules(1), "tasks.yaml": suite()}
    after = {"docs/style.md": rules(2)}
    assert planned(repository, before, after) == [("CLAUDE.md", "CLAUDE.md", 1)]


def test_one_that_has_no_suite_is_passed_over(repository):
    assert planned(repository, {"AGENTS.md": rules(1)}, {"AGENTS.md": rules(2)}) == []


@pytest.mark.parametrize(("path", "whole"), [(".", False), ("kit", True)])
def test_an_edited_hook_is_measured_on_the_plugins_suite(path, whole, repository):
    after = {"kit/hooks/remind.py": "print('Hurry.')"}
    assert planned(repository, plugin(), after, path, whole) == [("kit", "kit", 1)]


def test_a_new_version_number_buys_nothing(repository):
    after = {"kit/.claude-plugin/plugin.json": '{"name": "kit", "version": "2.0.0"}'}
    repository.commit(plugin())
    repository.git("switch", "--create", "topic")
    repository.commit(after)
    now, then, _ = change_since("main", repository_of(Path()), Path(), whole=False)
    assert all(e.plan.arms_are_alike for e in library_work(now, OPTIONS, Rules(), then).requests)


def test_an_edited_skill_that_has_a_suite_is_not_paid_for_twice(repository):
    after = {f"kit/{GREET}": written("greet", "Greet them twice.")}
    assert planned(repository, plugin(**SHARING), after) == [("greet", "greet", 2)]


@pytest.mark.parametrize(("file", "runs"), [("voice", [("greet", "greet", 2)]), ("unused", [])])
def test_a_shared_file_changes_the_skills_that_name_it(file, runs, repository):
    after = {f"kit/shared/{file}.md": "Be cold."}
    assert planned(repository, plugin(**SHARING), after, "kit/skills") == runs
