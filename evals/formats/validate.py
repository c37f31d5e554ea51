"""Reads a path as whatever it is, a skill or a suite, and gathers the findings."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evals.formats.calibration_file import is_calibration, read_calibration
from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, InputError
from evals.formats.lint import lint_pair
from evals.formats.repository.other_kinds import (
    is_an_instruction_file,
    read_instruction_file,
)
from evals.formats.repository.skills import (
    RepositorySkill,
    is_library,
    read_library,
    read_plugin,
    real_path,
    repository_of,
)
from evals.formats.repository.unread_suites import unread_suites
from evals.formats.skills.kinds import KIND_FILE
from evals.formats.skills.locating import lone_markdown_file
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.suites.harbor.own_skills import has_own_skills, skills_of_tasks
from evals.formats.suites.harbor.places import are_tasks
from evals.formats.suites.other_tools import places
from evals.formats.suites.suite import Suite, own_suite, read_suite
from evals.formats.trigger_set import Query, own_trigger_set, read_trigger_set


@dataclass(frozen=True)
class Validation:
    path: Path
    ok: bool
    errors: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    skill: Skill | None
    suite: Suite | None
    queries: int = 0
    labelled_pairs: int = 0
    # Harbor's tasks may bring these.
    own_skills: Skill | None = None


def validate_all(path: Path, *, whole: bool = False) -> list[Validation]:
    """Validate each skill of a folder of skills, or else the one thing at `path`."""
    if whole:
        return [_of_member(path, read_plugin(repository_of(path), path))]
    if is_an_instruction_file(file := real_path(path)):
        return [_of_member(path, read_instruction_file(repository_of(file), file))]
    if not is_library(path):
        return [validate(real_path(path))]
    repository = repository_of(path)
    return [_of_member(repository.root / m.folder, m) for m in read_library(repository, path)]


def _of_member(path: Path, member: RepositorySkill) -> Validation:
    return Validation(
        path=path,
        ok=not member.errors,
        errors=_distinct(member.errors),
        warnings=_distinct(member.warnings),
        skill=member.skill,
        suite=member.suite,
        queries=len(member.queries),
    )


def validate(path: Path) -> Validation:
    skill = suite = own_skills = None
    queries: tuple[Query, ...] = ()
    about_queries: tuple[Finding, ...] = ()
    failures: list[InputError] = []
    unread: list[Finding] = []
    try:
        bundle = Bundle.from_path(path)
        if path.is_file() and is_calibration(bundle):
            pairs, about_pairs = read_calibration(bundle)
            return Validation(
                path=path,
                ok=True,
                errors=(),
                warnings=about_pairs,
                skill=None,
                suite=None,
                labelled_pairs=len(pairs),
            )
        if path.is_file() and len(bundle.files) == 1 and own_trigger_set(bundle):
            queries, about_queries = read_trigger_set(bundle)
        elif is_skill(path, bundle):
            try:
                skill = read_skill(bundle)
            except InputError as failure:
                failures.append(failure)
            folder = skill_folder(path)
            is_in_place = folder and layout.find(bundle.files, "SKILL.md")
            if skill and folder and is_in_place:
                suite = (repository := repository_of(folder)).suite_of(skill, folder, bundle)
                unread = unread_suites(repository, folder, suite)
            else:
                suite = own_suite(bundle)
            if trigger_set := own_trigger_set(bundle):
                queries, about_queries = read_trigger_set(trigger_set)
        else:
            suite = read_suite(bundle)
            if has_own_skills(bundle):
                own_skills = read_skill(skills_of_tasks(bundle))
    except InputError as failure:
        failures.append(failure)
    errors = [error for failure in failures for error in failure.errors]
    warnings = [warning for part in (skill, suite, *failures) if part for warning in part.warnings]
    if skill and suite:
        warnings += lint_pair(skill, suite)
    return Validation(
        path=path,
        ok=not errors,
        errors=_distinct(errors),
        warnings=_distinct([*warnings, *unread, *about_queries]),
        skill=skill,
        suite=suite,
        queries=len(queries),
        own_skills=own_skills,
    )


def skill_folder(path: Path) -> Path | None:
    """Give the folder of a skill, or None for a zip or a file that is not called SKILL.md."""
    if path.is_dir():
        return path
    return path.parent if path.name.lower() == "skill.md" else None


def is_skill(path: Path, bundle: Bundle) -> bool:
    if path.is_file() and path.suffix.lower() in (".json", ".yaml", ".yml"):
        return False
    if (
        layout.find(bundle.files, "SKILL.md")
        or lone_markdown_file(bundle)
        or KIND_FILE in bundle.files
    ):
        return True
    if are_tasks(bundle.files):
        return False
    # A SKILL.md further down may be a starting file of a suite.
    suite_file = layout.suite_file(bundle.files)
    if (suite_file and "/" not in suite_file) or places.EVAL_FILE in bundle.files:
        return False
    suite_folders = [
        "evals",
        *places.case_folders(bundle.files),
        *layout.outermost_folders(bundle.files, holding="criteria.json"),
    ]
    skill_folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
    return any(not layout.is_inside(f"{folder}/", suite_folders) for folder in skill_folders)


def _distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(findings))
