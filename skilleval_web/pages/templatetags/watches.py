"""A watch outlives the member who set it, so the pages say whose it was."""

from django import template

from evals.models import Skill, Watch
from skilleval_web.accounts.models import User

register = template.Library()


@register.inclusion_tag("skills/_inherited_watches.html")
def inherited_watches(user: User, skill: Skill | None = None) -> dict[str, object]:
    """List the watches of removed members, on one skill or on all."""
    removed = User.objects.filter(is_active=False).values("username")
    watches = Watch.objects.filter(started_by__in=removed, skill__archived_at=None)
    watches = watches.filter(skill=skill) if skill else watches
    return {"watches": watches.select_related("skill").order_by("skill__name"), "user": user}
