"""Finds and reads a repository's instruction files and plugins, which a change may touch too."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import is_ignored
from evals.formats.files.text import digest_of
from evals.formats.findings import InputError
from evals.formats.repository.discovery import Repository
from evals.formats.repository.git import GitError, git, listed, top_of
from evals.formats.repository.skills import RepositorySkill, read_plugin
from evals.formats.skills.instructions import NAMES, usual_name
from evals.formats.skills.kinds import Kind
from evals.formats.skills.skill import read_skill
from evals.formats.suites.other_tools.places import PLUGIN_MANIFEST
from evals.formats.suites.suite import Suite


def is_an_instruction_file(path: Path) -> bool:
    return bool(usual_name(path.name)) and path.is_file()


def instruction_bundle(file: Path, suite: Suite | None) -> Bundle:
    """It keeps its folder where the tasks start from a repository that has that folder."""
    revisions = (task.repository for task in suite.tasks) if suite else ()
    if commit := next((each.commit for each in revisions if each and each.path), ""):
        with suppress(GitError):
            folder = file.parent.resolve()
            top = top_of(folder)
            git(folder, "cat-file", "-e", f"{commit}:./")
            return Bundle.from_instruction_file(file, top)
    return Bundle.from_instruction_file(file)


def other_kinds_in(repository: Repository, under: Path) -> list[RepositorySkill]:
    """Read those under a folder of a git repository, with a suite or without."""
    members = []
    for path in _candidates(under):
        if is_an_instruction_file(path):
            members.append(read_instruction_file(repository, path))
        else:
            members.append(read_plugin(repository, path.parents[1]))
    return members


def _candidates(under: Path) -> Iterator[Path]:
    endings = tuple(f"/{name}" for name in (*NAMES, PLUGIN_MANIFEST))
    names = listed(under, "--cached", "--others", "--exclude-standard")
    for name in sorted({each for each in names if f"/{each}".endswith(endings)}):
        path = under / name
        # A link stands for a file that is measured itself.
        if path.is_file() and not (path.is_symlink() or is_ignored(name) or "evals/" in name):
            yield path


def read_instruction_file(repository: Repository, file: Path) -> RepositorySkill:
    member = RepositorySkill(
        repository.relative(file),
        fingerprint=digest_of([("", file.read_bytes())]),
        kind=Kind.INSTRUCTIONS,
    )
    try:
        skill = read_skill(bundle := Bundle.from_instruction_file(file))
        member = replace(member, skill=skill)
        suite = repository.suite_of(skill, file, bundle)
        skill = read_skill(instruction_bundle(file, suite))
    except InputError as error:
        return replace(member, errors=error.errors, warnings=error.warnings)
    warnings = (*skill.warnings, *(suite.warnings if suite else ()))
    return replace(member, skill=skill, suite=suite, warnings=warnings)
