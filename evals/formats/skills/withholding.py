"""A suite from outside a skill, or from its other version, may have left copies in the skill."""

from dataclasses import replace

from evals.formats.files.text import canonical
from evals.formats.findings import Finding
from evals.formats.skills.skill import Skill
from evals.formats.suites.file_source import STORE, skill_parts
from evals.formats.suites.suite import Suite


def without_suite_files(skill: Skill, suite: Suite) -> Skill:
    """Drop the copies of the suite's hidden tests, and their other versions, from the skill."""
    hidden = {path for task in suite.tasks if task.verify for path in task.verify.files.values()}
    if not hidden:
        return skill
    # An empty file, such as `__init__.py`, gives nothing away.
    contents = {canonical(suite.files[path]) for path in hidden if suite.files[path].strip()}
    copies = {path for path, data in skill.files.items() if canonical(data) in contents}
    parts = skill_parts(skill.files)
    # A script of the skill may share its name with a test without being a version of it.
    versions = {path.removeprefix(f"{STORE}/") for path in hidden} - parts
    dropped = (copies | versions) - {skill.main}
    problem = "this is a copy of a hidden test, so the skill is run without it"
    fix = "Give the suite a test that is no part of the skill"
    warnings = (Finding(f"{skill.name}/{p}", None, problem, fix) for p in sorted(dropped & parts))
    files = {path: data for path, data in skill.files.items() if path not in dropped}
    return replace(skill, files=files, warnings=(*skill.warnings, *warnings))
