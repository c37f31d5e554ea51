"""What a pair adds to the database: python -m benchmarks.storage

The texts are random words, which compress less than prose does.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.targets import Targets
from tests.support import planted
from tests.support.bulk import long_session, prose
from tests.support.commands import Project
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.graded import task_folder
from tests.support.models import FLAGS

SKILL = prose(100_000, "skill")


def database_bytes(project: Project) -> int:
    path = project.folder / ".skilleval" / "db.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("VACUUM")
    return path.stat().st_size


def growth(project: Project, *arguments: object) -> int:
    before = database_bytes(project)
    result = project.run(*arguments, *FLAGS, "--fresh", patience=600)
    assert result.returncode in (0, 1), result.stderr
    return database_bytes(project) - before


def chat(project: Project, provider: FakeProvider, targets: Targets) -> None:
    provider.respond = planted.acting(
        lambda seen: f"{prose(2000, len(provider.requests))} {planted.answer(seen)}"
    )
    skill = project.skill(tasks=20, body=SKILL)
    growth(project, skill)
    per_pair = growth(project, skill, "--runs", 10) / 200
    targets.at_most(
        f"a chat pair ({per_pair / 1000:.0f} KB) ÷ its skill", per_pair / len(SKILL), 0.2
    )
    before = database_bytes(project)
    project.run("prune", "--older-than", 0, "--yes")
    print(f"  pruning frees {(before - database_bytes(project)) / 220 / 1000:.0f} KB of that")


def agent(project: Project, provider: FakeProvider, targets: Targets) -> None:
    sizes = {}
    for turns in (10, 30):
        skill = project.folder / f"coder-{turns}"
        files = {f"evals/{path}": text for path, text in task_folder().items()}
        files["SKILL.md"] = planted.skill_text(skill.name, 87, prose(len(SKILL), turns))
        for path, text in files.items():
            (skill / path).parent.mkdir(parents=True, exist_ok=True)
            (skill / path).write_text(text)
        provider.respond = long_session(2)
        first = growth(project, skill)
        provider.respond = long_session(turns)
        sizes[turns] = growth(project, skill)
    targets.at_most(
        "a 30-turn agent pair with its new skill, in MB", (first + sizes[30]) / 1e6, 1.5
    )
    targets.at_most("30 turns ÷ 10", sizes[30] / sizes[10], 3.5)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    targets = Targets()
    with FakeProvider() as provider:
        os.environ.update(provider.env)
        for part in (chat, agent):
            with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
                project.run("migrate")
                part(project, provider, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
