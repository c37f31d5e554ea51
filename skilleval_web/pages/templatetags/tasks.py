"""These filters describe a task beside its answers."""

from django import template

from judges.rubric import ADHERENCE
from judges.tasks import Task

register = template.Library()


@register.filter
def expectations(task: Task) -> list[str]:
    """Adherence is left out, as it is for a pairwise judge: it would tell the arms apart."""
    dimensions = task.rubric.dimensions if task.rubric else ()
    return [each.description for each in dimensions if each.name != ADHERENCE]
