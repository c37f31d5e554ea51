"""Reads what a change may have touched under a path: as it is now, and as it was at a ref."""

from pathlib import Path
from typing import NamedTuple

from evals.batches.version_matching import without_others_changes, without_strangers
from evals.formats.repository.discovery import Repository
from evals.formats.repository.other_kinds import (
    is_an_instruction_file,
    other_kinds_in,
    read_instruction_file,
)
from evals.formats.repository.revisions import commit_of, fork_from, library_at
from evals.formats.repository.skills import Reader, RepositorySkill, read_library, read_plugin
from evals.formats.skills.kinds import Kind


class Change(NamedTuple):
    now: list[RepositorySkill]
    before: list[RepositorySkill]
    # In a shallow clone, what others changed at the ref counts as undone.
    has_a_known_fork: bool


def change_since(ref: str, repository: Repository, path: Path, *, whole: bool) -> Change:
    """`path` is a folder, or an instruction file."""
    folder = path if path.is_dir() else path.parent
    read = reader_for(path, whole=whole)
    commit = commit_of(repository.root, ref)
    now, before = read(repository, folder), library_at(repository, folder, commit, ref, read)
    fork = fork_from(repository.root, commit)
    if fork not in (None, commit):
        at_fork = library_at(repository, folder, str(fork), ref, read)
        before = without_others_changes(now, before, at_fork)
    before = without_strangers(now, before, repository.relative(folder))
    if path.is_dir() and not whole:
        now, before = _without_the_unmeasured(now, before)
    return Change(now, before, has_a_known_fork=fork is not None)


def reader_for(path: Path, *, whole: bool) -> Reader:
    def read(repository: Repository, folder: Path) -> list[RepositorySkill]:
        if not folder.is_dir():
            return []
        if whole:
            return [read_plugin(repository, folder)]
        if not is_an_instruction_file(path):
            found = (*read_library(repository, folder), *other_kinds_in(repository, folder))
            return list({member.folder: member for member in found}.values())
        file = folder / path.name
        return [read_instruction_file(repository, file)] if file.is_file() else []

    return read


def _without_the_unmeasured(
    now: list[RepositorySkill], before: list[RepositorySkill]
) -> tuple[list[RepositorySkill], list[RepositorySkill]]:
    """Most instruction files and plugins have no suite, and nobody has asked to measure them."""
    # One that was read, and has faults, has a faulty suite.
    with_suites = {e.folder for e in (*now, *before) if e.suite or (e.skill and e.errors)}

    def kept(members: list[RepositorySkill]) -> list[RepositorySkill]:
        return [each for each in members if each.kind is Kind.SKILL or each.folder in with_suites]

    return kept(now), kept(before)
