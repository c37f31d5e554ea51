"""An uploaded skill takes what it lacks from the versions that are stored under its name."""

from dataclasses import replace

from evals.formats.repository_skills import RepositorySkill
from evals.models import SkillVersion, SuiteVersion


def with_its_stored_suite(member: RepositorySkill) -> RepositorySkill:
    stored = (
        SuiteVersion.objects.filter(suite__skill__name=member.name).order_by("created_at").last()
    )
    return replace(member, suite=stored.read()) if stored and member.skill else member


def previous_version(member: RepositorySkill) -> RepositorySkill | None:
    versions = SkillVersion.objects.filter(skill__name=member.name).order_by("number")
    latest = versions.exclude(digest=member.skill.digest).last() if member.skill else None
    return RepositorySkill(member.folder, latest.read()) if latest else None
