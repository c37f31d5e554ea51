"""The reports' ways of writing numbers and verdicts, for templates."""

from django import template

from evals import numbers
from evals.plans.choosing import short
from evals.reports.comparison import TONES
from evals.reports.sheet import Row, Table

register = template.Library()
for each in (
    *(numbers.points, numbers.point_range, numbers.dollars, numbers.counted),
    *(numbers.percent, numbers.rate_with_range, short),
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
def cells(row: Row, table: Table) -> list[tuple[str, str, str]]:
    """Each one's text, its column's kind, and the run that it links to."""
    runs = [*(row.cell_runs or [row.run_id]), *[""] * len(row.cells)]
    return [
        (text, column.kind, run)
        for text, column, run in zip(row.cells, table.columns, runs, strict=False)
    ]
