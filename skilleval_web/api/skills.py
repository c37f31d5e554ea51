"""Skills and their versions."""

from django.db.models import Count
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja.pagination import paginate

from evals.models import Skill
from judges.values import storable
from skilleval_web.api.base import api
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import SkillEntry, VersionEntry


@api.get("/skills", response=list[SkillEntry])
@paginate(Paging)
def list_skills(request: HttpRequest) -> object:
    return Skill.objects.annotate(version_count=Count("versions")).order_by("name")


@api.get("/skills/{path:name}/versions", response=list[VersionEntry])
@paginate(Paging)
def list_versions(request: HttpRequest, name: str) -> object:
    """The newest comes first."""
    return get_object_or_404(Skill, name=storable(name)).versions.order_by("-number")
