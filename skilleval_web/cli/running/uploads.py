"""Builds what `--server` sends: only files that were read, so no .env or .git."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pydantic_core import to_json

from evals.batches.unseen_changes import UnseenChanges
from evals.batches.version_matching import is_unchanged, predecessors
from evals.formats.files.archive import zip_files
from evals.formats.repository.skills import RepositorySkill, folder_name, zipped_library
from evals.formats.skills.hosts import CODEX_SETTINGS
from evals.formats.skills.kinds import Kind
from evals.formats.skills.skill import Skill
from evals.formats.suites.suite import Suite
from evals.kinds.comparison.planning.request import Comparison
from evals.plans.options import Options
from judges.choosing import Goal

SEARCHES = "/searches"

File = tuple[str, bytes]


@dataclass(frozen=True)
class Upload:
    route: str
    options: Sequence[Options]
    files: list[tuple[str, File]] = field(default_factory=list)
    texts: dict[str, object] = field(default_factory=dict)
    # Its suites start from these, so the server must have them first.
    commits: frozenset[str] = frozenset()

    @property
    def fields(self) -> dict[str, object]:
        chosen = self.options[0].model_dump(mode="json", exclude_unset=True)
        models = {"model": [each.model for each in self.options]} if "model" in chosen else {}
        return chosen | models | self.texts


def zipped(content: Skill | Suite) -> File:
    folder = folder_name(content.name)
    return f"{folder}.zip", zip_files({f"{folder}/{p}": data for p, data in content.files.items()})


def comparison(what: Comparison, options: Options) -> Upload:
    files = [("skill", zipped(what.candidate)), ("suite", zipped(what.suite))]
    if what.baseline:
        files.append(("baseline", zipped(what.baseline)))
    files += [("chained", zipped(skill)) for skill in what.chained]
    return Upload("/runs", [options], files, commits=_commits_of([what.suite]))


def search(goal: Goal, what: Comparison, options: Options) -> Upload:
    return replace(comparison(what, options), route=SEARCHES, texts={"goal": goal.value})


def library(
    members: Sequence[RepositorySkill],
    before: Sequence[RepositorySkill] | None,
    options: Sequence[Options],
    unseen: UnseenChanges | None = None,
) -> Upload:
    earlier = predecessors(members, before or ())
    same = {m.folder for m in members if m.folder in earlier and is_unchanged(m, earlier[m.folder])}
    # What cannot be read cannot be sent, so the server is told of it, for its report.
    invalid = {m.folder: m for m in members if m.errors and m.folder not in same}
    now = [as_a_rival(m) if m.folder in same else m for m in members if m.folder not in invalid]
    files = [("repository", ("repository.zip", zipped_library(now)))]
    then = []
    if before is not None:
        unchanged = {earlier[folder].folder for folder in same}
        unsent = {earlier[folder].folder for folder in invalid if folder in earlier}
        then = [
            as_a_rival(m) if m.folder in unchanged else m for m in before if m.folder not in unsent
        ]
        files.append(("base", ("base.zip", zipped_library(then))))
    faults = json.dumps({member.name: member.faults for member in invalid.values()})
    spots = to_json(unseen or {}).decode()
    commits = _commits_of(member.suite for member in (*now, *then) if member.suite)
    return Upload("/batches", options, files, {"invalid": faults, "unseen": spots}, commits)


def _commits_of(suites: Iterable[Suite]) -> frozenset[str]:
    return frozenset(commit for suite in suites for task in suite.tasks for commit in task.commits)


def as_a_rival(member: RepositorySkill) -> RepositorySkill:
    """Strip a skill that is not run itself down to what a trigger check needs of it."""
    if member.skill is None or member.skill.kind is not Kind.SKILL:
        return replace(member, suite=None)
    files = member.skill.files
    listed = {path: files[path] for path in ("SKILL.md", CODEX_SETTINGS) if path in files}
    return replace(member, skill=replace(member.skill, files=listed), suite=None)
