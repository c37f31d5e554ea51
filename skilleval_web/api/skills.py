"""Skills and their versions."""

from django.db.models import Count, Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja.pagination import paginate

from evals.models import Skill
from evals.plans.projects import project_named
from evals.portfolio.entries import skills_in
from judges.values import storable
from skilleval_web.api.base import api
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import SkillEntry, VersionEntry


def skill_named(name: str, project: str) -> Skill:
    return get_object_or_404(Skill, name=storable(name), project=project_named(project))


@api.get("/skills", response=list[SkillEntry])
@paginate(Paging)
def list_skills(request: HttpRequest, project: str = "") -> object:
    skills = skills_in(storable(project))
    return skills.annotate(version_count=Count("versions")).order_by("name", "project")


@api.get("/skills/{path:name}/versions", response=list[VersionEntry])
@paginate(Paging)
def list_versions(request: HttpRequest, name: str, project: str = "") -> object:
    """The newest comes first."""
    skill = skill_named(name, project)
    return skill.versions.annotate(current=Q(pk=skill.current.pk)).order_by("-number")
