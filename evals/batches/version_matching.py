"""Matches each of today's skills with its earlier version in the repository."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from evals.formats.files.text import canonical
from evals.formats.repository.skills import RepositorySkill
from evals.formats.suites.suite import Suite
from judges.tasks import Task

# Git calls a change a rename from this similarity on.
SIMILAR_ENOUGH = 0.5

_IDENTITIES: tuple[Callable[[RepositorySkill], object], ...] = (
    lambda member: (member.folder, member.name),
    lambda member: member.name,
    lambda member: member.folder,
)


def predecessors(
    now: Sequence[RepositorySkill], before: Sequence[RepositorySkill]
) -> dict[str, RepositorySkill]:
    """Give each skill's earlier version, keyed by today's folder.

    The same name or folder makes a match, and failing that a similar text.
    """
    found: dict[str, RepositorySkill] = {}
    left = {member.folder: member for member in before}
    for identity in _IDENTITIES:
        known = {identity(member): member for member in left.values()}
        for member in now:
            if member.folder not in found and (match := known.pop(identity(member), None)):
                found[member.folder] = left.pop(match.folder)
    new = [member for member in now if member.folder not in found]
    scored = [(_similarity(a, b), a.folder, b.folder) for a in new for b in left.values()]
    for score, folder, earlier in sorted(scored, reverse=True):
        if score >= SIMILAR_ENOUGH and folder not in found and earlier in left:
            found[folder] = left.pop(earlier)
    return found


def is_unchanged(now: RepositorySkill, before: RepositorySkill) -> bool:
    return is_the_same_skill(now, before) and not _has_other_tests_or_files(now, before)


def is_the_same_skill(now: RepositorySkill, before: RepositorySkill) -> bool:
    if now.errors or not (now.skill and before.skill):
        return bool(before.errors) and now.fingerprint == before.fingerprint
    return (now.name, now.skill.digest) == (before.name, before.skill.digest)


def without_others_changes(
    now: Sequence[RepositorySkill],
    at_ref: Sequence[RepositorySkill],
    at_fork: Sequence[RepositorySkill],
) -> list[RepositorySkill]:
    """Give the skills at the ref, without what changed there after this branch forked."""
    forked = predecessors(now, at_fork)
    current = predecessors(now, at_ref)
    kept = []
    for member in now:
        if (then := forked.get(member.folder)) and is_the_same_skill(member, then):
            kept.append(replace(member, suite=then.suite))
        elif member.folder in current:
            kept.append(current[member.folder])
    matched = {member.folder for member in current.values()}
    known = {member.folder for member in at_fork}
    return kept + [m for m in at_ref if m.folder in known and m.folder not in matched]


def without_strangers(
    now: Sequence[RepositorySkill], before: Sequence[RepositorySkill], under: str
) -> list[RepositorySkill]:
    """Drop the earlier skills that lay outside `under`, unless they have since moved into it."""
    moved = {member.folder for member in predecessors(now, before).values()}
    return [m for m in before if m.folder in moved or PurePosixPath(m.folder).is_relative_to(under)]


def _has_other_tests_or_files(now: RepositorySkill, before: RepositorySkill) -> bool:
    """Only a run shows whether tests, starting files and images still work. Words need no run."""
    if now.errors or now.suite is None:
        return False
    earlier = _tests_and_files(before.suite) if before.suite else {}
    return any(
        given != earlier.get(task_id, []) for task_id, given in _tests_and_files(now.suite).items()
    )


def _tests_and_files(suite: Suite) -> dict[str, list[object]]:
    def contents(files: dict[str, str]) -> dict[str, bytes]:
        return {name: canonical(suite.files[path]) for name, path in files.items()}

    def of(task: Task) -> Iterator[object]:
        if task.files:
            yield contents(task.files)
        if task.verify:
            yield task.verify.model_dump(exclude={"files"}), contents(task.verify.files)
        if task.environment:
            yield task.environment.image, contents(task.environment.files)
        if any((start := task.start_as_written).values()):
            yield start
        if task.folders:
            yield task.folders

    return {task.id: list(of(task)) for task in suite.tasks}


def _similarity(now: RepositorySkill, before: RepositorySkill) -> float:
    if not (now.skill and before.skill and now.skill.kind is before.skill.kind):
        return 0
    if now.suite and before.suite and now.suite.digest == before.suite.digest:
        return 1
    return SequenceMatcher(None, now.skill.body.split(), before.skill.body.split()).ratio()
