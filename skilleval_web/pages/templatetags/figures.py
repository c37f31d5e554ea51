"""The reports' ways of writing numbers, for templates."""

from django import template

from evals import numbers
from evals.plans.choosing import short

register = template.Library()
for each in (numbers.points, numbers.point_range, numbers.dollars, numbers.counted, short):
    register.filter(each)
