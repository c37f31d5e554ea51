"""Skills and their versions."""

from django.db.models import Count
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query

from evals.models import Skill
from judges.values import storable
from skilleval_web.api.base import api
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import Page, SkillEntry, VersionEntry


@api.get("/skills", response=Page[SkillEntry])
def list_skills(request: HttpRequest, paging: Query[Paging]) -> object:
    return paging.page(
        Skill.objects.annotate(count=Count("versions")).order_by("name"),
        lambda s: SkillEntry(name=s.name, versions=s.count, archived=bool(s.archived_at)),
    )


@api.get("/skills/{path:name}/versions", response=Page[VersionEntry])
def list_versions(request: HttpRequest, name: str, paging: Query[Paging]) -> object:
    """The newest first."""
    return paging.page(
        get_object_or_404(Skill, name=storable(name)).versions.order_by("-number"),
        lambda version: VersionEntry.model_validate(version, from_attributes=True),
    )
