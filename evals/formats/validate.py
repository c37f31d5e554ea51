"""Reads a path as whatever it is, a skill or a suite, and gathers the findings."""

from dataclasses import dataclass
from pathlib import Path

from evals.formats import layout
from evals.formats.bundle import Bundle
from evals.formats.findings import Finding, InputError
from evals.formats.lint import lint_pair
from evals.formats.skill import Skill, lone_markdown_file, read_skill
from evals.formats.suite import Suite, own_suite, read_suite


@dataclass(frozen=True)
class Validation:
    path: Path
    ok: bool
    errors: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    skill: Skill | None
    suite: Suite | None


def validate(path: Path) -> Validation:
    skill = suite = None
    failures: list[InputError] = []
    try:
        bundle = Bundle.from_path(path)
        if _is_skill(path, bundle):
            try:
                skill = read_skill(bundle)
            except InputError as failure:
                failures.append(failure)
            suite = own_suite(bundle)
        else:
            suite = read_suite(bundle)
    except InputError as failure:
        failures.append(failure)
    errors = [error for failure in failures for error in failure.errors]
    warnings = [warning for part in (skill, suite, *failures) if part for warning in part.warnings]
    if skill and suite:
        warnings += lint_pair(skill, suite)
    return Validation(path, not errors, _distinct(errors), _distinct(warnings), skill, suite)


def _is_skill(path: Path, bundle: Bundle) -> bool:
    if path.is_file() and path.suffix.lower() in (".json", ".yaml", ".yml"):
        return False
    if layout.find(bundle.files, "SKILL.md") or lone_markdown_file(bundle):
        return True
    # A SKILL.md further down may be a starting file of a suite.
    suite_file = layout.suite_file(bundle.files)
    if suite_file and "/" not in suite_file:
        return False
    suite_folders = ["evals", *layout.outermost_folders(bundle.files, holding="criteria.json")]
    skill_folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
    return any(not layout.is_inside(f"{folder}/", suite_folders) for folder in skill_folders)


def _distinct(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(findings))
