"""Some changes in a repository alter no file's content, so no run can measure them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from evals.formats.repository.discovery import Repository
from evals.formats.repository.revisions import (
    changed_links,
    commit_of,
    fork_from,
    lost_execute_bits,
)
from evals.formats.repository.skills import RepositorySkill
from evals.plans.blind_spots import Blindness, BlindSpot
from evals.plans.work import SkippedSkill, Work

UnseenChanges = Mapping[str, Sequence[BlindSpot]]


def unseen_changes(
    repository: Repository, under: Path, members: Sequence[RepositorySkill], ref: str
) -> UnseenChanges:
    """Give those since the branch left the ref, by the name of the skill or of the link."""
    at_ref = commit_of(repository.root, ref)
    commit = fork_from(repository.root, at_ref) or at_ref
    found = defaultdict(list)
    for name, detail, fix in _each_change(repository, under, members, commit):
        found[name].append(BlindSpot(kind=Blindness.CHANGE_NOT_MEASURED, detail=detail, fix=fix))
    return found


def note_unseen(work: Work, changes: UnseenChanges) -> None:
    work.skipped = [e for e in work.skipped if e.status != "unchanged" or e.skill not in changes]
    work.skipped += (
        SkippedSkill(
            skill=name,
            status="not-measured",
            reason="No run can see a change that it has.",
            blind_spots=tuple(spots),
        )
        for name, spots in changes.items()
    )


def _each_change(
    repository: Repository, under: Path, members: Sequence[RepositorySkill], commit: str
) -> Iterator[tuple[str, str, str]]:
    root = repository.root.resolve()
    folders = {root / member.folder: member for member in members}

    def owner_of(path: Path) -> Path | None:
        return next((folder for folder in path.parents if folder in folders), None)

    for path in lost_execute_bits(under, commit):
        folder = owner_of(path)
        if folder and (skill := folders[folder].skill):
            name = path.relative_to(folder).as_posix()
            if name in skill.supporting_files:
                detail = f"{name} is no longer executable, though a run makes every script so."
                yield skill.name, detail, "Restore that with `chmod +x`, or try it in the host."
    for link in changed_links(under, commit):
        target, folder = Path(os.path.realpath(link)), owner_of(link)
        is_among_skills = link.parent.name == "skills" or any(
            f.parent == link.parent for f in folders
        )
        may_be_a_skill = (target / "SKILL.md").exists() or (is_among_skills and not target.exists())
        if not target.is_relative_to(root) and (folder or may_be_a_skill):
            detail = f"{link.relative_to(root)} links out of the repository, so it is not read."
            yield folders[folder].name if folder else link.name, detail, "Put a copy in its place."
