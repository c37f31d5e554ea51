"""The reports' ways of writing numbers and verdicts, for templates."""

from datetime import datetime

from django import template
from django.utils.timesince import timesince

from evals import numbers
from evals.models import Run
from evals.plans.plan import Kind
from evals.providers.registry import display_name
from evals.reports.comparison import TONES
from evals.reports.sheet import Column, Row, Table

register = template.Library()
for each in (
    *(numbers.points, numbers.point_range, numbers.dollars, numbers.counted),
    *(numbers.percent, numbers.rate_with_range, display_name),
):
    register.filter(each)

_WORDS = {
    "helps": "Helps",
    "hurts": "Hurts",
    "no-effect": "No real effect",
    "unproven": "Too close to call",
    "incomplete": "Incomplete",
}
# Against another version, "no effect" must not read as "useless".
_BETWEEN_VERSIONS = _WORDS | {"helps": "Better", "hurts": "Worse", "no-effect": "No different"}
_KINDS: dict[str, str] = {
    Kind.JUDGE_CHECK: "Check of the judge",
    Kind.REMATCH: "New against old answers of",
    Kind.TRIGGERS: "Triggers of",
    Kind.DRAFT: "Draft of a suite for",
}
_OTHER_TONES = {
    **dict.fromkeys(("keep", "better"), "good"),
    **dict.fromkeys(("fix", "worse", "failed"), "bad"),
    **dict.fromkeys(("retire", "paused"), "warn"),
}


@register.filter
def in_words(verdict: str, baseline: object = None) -> str:
    return (_BETWEEN_VERSIONS if baseline else _WORDS).get(verdict, "")


@register.filter
def tone(word: str) -> str:
    return TONES.get(word) or _OTHER_TONES.get(word, "")


@register.filter
def thousands(number: float) -> str:
    return f"{number:,.0f}"


@register.filter
def ago(moment: datetime) -> str:
    elapsed = timesince(moment, depth=1)
    return "just now" if elapsed.startswith("0") else f"{elapsed} ago"


@register.filter
def titled(run: Run) -> str:
    if run.kind == Kind.COMPARISON:
        return f"{run.candidate} against {run.baseline or 'no skill'}"
    return f"{_KINDS[run.kind]} {run.candidate or display_name(run.model)}"


@register.filter
def cells(row: Row, table: Table) -> list[tuple[str, Column, str]]:
    """Each one's text, its column, and the run that it links to."""
    runs = [*(row.cell_runs or [row.run_id]), *[""] * len(row.cells)]
    return list(zip(row.cells, table.columns, runs, strict=False))
