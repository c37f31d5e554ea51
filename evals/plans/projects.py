"""A project keeps one repository's skills apart from others that have the same names."""

from evals.plans.options import OptionError

DEFAULT_PROJECT = "default"
LONGEST_PROJECT_NAME = 100


def project_named(name: str | None) -> str:
    name = (name or "").strip()
    if len(name) > LONGEST_PROJECT_NAME or not name.isprintable():
        raise OptionError("project", f"Give at most {LONGEST_PROJECT_NAME} printable characters.")
    return name or DEFAULT_PROJECT


def in_project(skill: str, project: str) -> str:
    """Name a skill in a list that may hold several projects."""
    return skill if project == DEFAULT_PROJECT else f"{skill} ({project})"
