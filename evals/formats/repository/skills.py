"""Reads every skill of a repository, each with its suite and its trigger set."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from evals.formats.config import read_gate_config
from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import is_ignored
from evals.formats.files.layout import CONFIG_FILE, find
from evals.formats.files.location import Location
from evals.formats.files.text import digest_of
from evals.formats.findings import Finding, InputError, input_error
from evals.formats.lint import lint_pair
from evals.formats.repository.discovery import Repository
from evals.formats.repository.unread_suites import unread_suites
from evals.formats.skills.instructions import NAMES, usual_name
from evals.formats.skills.kinds import Kind
from evals.formats.skills.skill import Skill, as_a_whole, read_skill
from evals.formats.suites.harbor.places import holds_tasks, is_a_task
from evals.formats.suites.other_tools.places import PLUGIN_MANIFEST
from evals.formats.suites.suite import Suite
from evals.formats.trigger_set import Query, read_trigger_set, trigger_set_text


@dataclass(frozen=True)
class RepositorySkill:
    # This is relative to the repository's root.
    folder: str
    skill: Skill | None = None
    suite: Suite | None = None
    queries: tuple[Query, ...] = ()
    errors: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    # This is a digest of the folder's files, whether or not they make a valid skill.
    fingerprint: str = ""
    # It was found on disk as this, whether or not it could be read.
    kind: Kind = Kind.SKILL

    @property
    def name(self) -> str:
        return self.skill.name if self.skill else self.folder

    @property
    def faults(self) -> str:
        return "\n".join(map(str, self.errors[:5]))


# This reads what is measured under a folder of a repository.
Reader = Callable[[Repository, Path], list[RepositorySkill]]


def is_library(path: Path) -> bool:
    """Say whether this is a folder that holds skills and is not one itself."""
    if not path.is_dir() or find(os.listdir(path), "SKILL.md"):  # noqa: PTH208
        return False
    if holds_only_tasks(path):
        return False
    return bool(Repository(_root_of(path)).skill_folders(path))


def holds_only_tasks(path: Path) -> bool:
    """Say whether this is a folder of Harbor's tasks, with no skill but their own."""
    if not (path.is_dir() and holds_tasks(path)):
        return False
    if is_a_task(path):
        return True
    others = (each for each in path.iterdir() if each.is_dir() and not is_a_task(each))
    repository = Repository(_root_of(path))
    has_a_skill = find(os.listdir(path), "SKILL.md") or any(  # noqa: PTH208
        repository.skill_folders(each) for each in others if not is_ignored(each.name)
    )
    return not has_a_skill


def repository_of(path: Path) -> Repository:
    return repository_at(_root_of(path))


def real_path(path: Path) -> Path:
    """Give the skill or the instruction file that a link stands for, or else the path as it is."""
    if path.is_symlink() and usual_name(path.name) and str(path.readlink()) in NAMES:
        return path.with_name(str(path.readlink()))
    return (
        Repository(_root_of(path)).real_folder(path) if (path / "SKILL.md").is_symlink() else path
    )


def _root_of(path: Path) -> Path:
    """The root is at the nearest config file, else at the nearest .git, else the working folder."""
    folder = (path if path.is_dir() else path.parent).resolve()
    here = Path.cwd().resolve()
    above = [folder, *folder.parents]
    tops = [each for each in above if (each / ".git").exists()]
    limit = here if here in above else next(iter(tops), folder)
    above = above[: above.index(limit) + 1]
    marked = (each for name in (CONFIG_FILE, ".git") for each in above if (each / name).exists())
    root = next(marked, limit)
    return root.relative_to(here) if root.is_relative_to(here) else root


def repository_at(root: Path) -> Repository:
    return Repository(root, read_gate_config(root / CONFIG_FILE).suites)


def read_library(repository: Repository, under: Path) -> list[RepositorySkill]:
    skills = list(repository.skill_folders(under))
    members = [read_repository_skill(repository, folder) for folder in skills]
    for plugin in dict.fromkeys(filter(None, map(repository.plugin_with_shared_tasks, skills))):
        if plugin.resolve().is_relative_to(under.resolve()):
            # Its tasks are run after all.
            shared = str(plugin / "evals")
            members = [
                replace(m, warnings=tuple(w for w in m.warnings if w.file != shared))
                for m in members
            ]
            members.append(read_plugin(repository, plugin))
    folders: dict[str, str] = {}
    for index, member in enumerate(members):
        if (first := folders.setdefault(member.name, member.folder)) != member.folder:
            problem = f"its name, {member.name}, is also that of {first}, so they share a history"
            warning = Finding(f"{member.folder}/SKILL.md", None, problem, "Rename one of them")
            members[index] = replace(member, warnings=(*member.warnings, warning))
    return members


def read_repository_skill(
    repository: Repository, folder: Path, taken_as: Callable[[Bundle], Bundle] = lambda each: each
) -> RepositorySkill:
    member = RepositorySkill(repository.relative(folder))
    try:
        bundle = taken_as(repository.bundle(folder))
        member = replace(member, fingerprint=digest_of(sorted(bundle.files.items())))
        skill = read_skill(bundle)
        member = replace(member, skill=skill, warnings=skill.warnings)
        if suite := repository.suite_of(skill, folder, bundle):
            warnings = (*member.warnings, *suite.warnings, *lint_pair(skill, suite))
            member = replace(member, suite=suite, warnings=warnings)
        unread = unread_suites(repository, folder, suite)
        member = replace(member, warnings=(*member.warnings, *unread))
        if trigger_set := repository.trigger_set_of(skill, folder, bundle):
            queries, warnings = read_trigger_set(trigger_set)
            member = replace(member, queries=queries, warnings=member.warnings + warnings)
    except InputError as error:
        return replace(member, errors=error.errors, warnings=member.warnings + error.warnings)
    return member


def read_plugin(repository: Repository, folder: Path) -> RepositorySkill:
    member = read_repository_skill(repository, folder, as_a_whole)
    # The plugin may have a skill at its top, which goes by the same folder.
    own_folder = f"{member.folder}/{Path(PLUGIN_MANIFEST).parent}".removeprefix("./")
    return replace(member, folder=own_folder, kind=Kind.PLUGIN)


def read_copy(
    root: Path, under: str, label: str, copy_of: Location | None = None, read: Reader = read_library
) -> list[RepositorySkill]:
    """Read the skills of a temporary copy. Findings name `label` in place of the copy's path."""

    def relabelled(findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(replace(each, file=each.file.replace(str(root), label)) for each in findings)

    def as_known(member: RepositorySkill) -> RepositorySkill:
        skill, suite = member.skill, member.suite
        if skill:
            skill = replace(skill, warnings=relabelled(skill.warnings))
        if suite:
            known = suite.label.replace(str(root), label)
            suite = replace(suite, warnings=relabelled(suite.warnings), label=known)
        errors, warnings = relabelled(member.errors), relabelled(member.warnings)
        return replace(member, skill=skill, suite=suite, errors=errors, warnings=warnings)

    try:
        copy = replace(repository_at(root), is_a_copy=True, copy_of=copy_of)
        return [as_known(each) for each in read(copy, root / under)]
    except InputError as error:
        raise InputError(*relabelled(error.errors)) from error


def unpacked_library(bundle: Bundle) -> list[RepositorySkill]:
    """Unpack an upload and read it as a folder, so that the two ways cannot differ."""
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve() / (bundle.name.strip(". ") or "upload")
        try:
            for path, data in bundle.files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
        except OSError as error:
            problem = f"it cannot be unpacked ({error.strerror})"
            raise input_error(bundle.label(), problem, "Shorten its file names") from error
        # A private file is named only if it is met, so an empty one takes its place.
        for path in bundle.withheld:
            with suppress(OSError):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).touch()
        return read_copy(root, ".", bundle.label())


def zipped_library(members: Sequence[RepositorySkill]) -> bytes:
    """Zip only the files that were read. They read back the same, though from other folders."""
    files: dict[str, bytes] = {}
    suites = {}
    for number, member in enumerate(members):
        if member.skill is None:
            continue
        # A folder gets the same path in every zip, which is how a renamed skill is recognised.
        path = PurePosixPath(member.folder)
        parent = digest_of([("", os.fsencode(path.parent))])[:8]
        folder = f"skills/{parent}/{folder_name(path.name or member.name)}"
        files |= {f"{folder}/{path}": data for path, data in member.skill.files.items()}
        if member.queries:
            files[f"{folder}/evals/queries.json"] = trigger_set_text(member.queries).encode()
        if suite := member.suite:
            suites[folder] = place = f"suites/{number}/{folder_name(suite.name)}"
            files |= {f"{place}/{path}": data for path, data in suite.files.items()}
    return zip_files(files | {CONFIG_FILE: json.dumps({"suites": suites}).encode()})


def folder_name(name: str) -> str:
    return name.replace("/", "-").replace("\\", "-").strip(". ") or "upload"
