"""The reports' ways of writing numbers and verdicts, for templates."""

from datetime import datetime

from django import template
from django.utils.timesince import timesince

from evals import numbers
from evals.batches.search.state import KINDS_OF_A_SEARCH
from evals.engine.runs.delays import Delays
from evals.kinds.table import KINDS, title_of
from evals.models import Run
from evals.portfolio.history import trend_of
from evals.providers.registry import display_name
from evals.reports.breakdown import MoreRounds
from evals.reports.report import TONES, Column, Row, Table
from skilleval_web.pages.templatetags.wording import in_page_words

register = template.Library()
register.filter(numbers.counted)
register.filter(numbers.dollars)
register.filter(numbers.percent)
register.filter(numbers.point_range)
register.filter(numbers.points)
register.filter(numbers.rate_with_range)
register.filter(display_name)
register.filter(MoreRounds.with_other_counts)
register.filter("titled", title_of)
register.filter("trend", trend_of)

_WORDS = {
    "helps": "Helps",
    "hurts": "Hurts",
    "no-effect": "No real effect",
    "unproven": "Unproven",
    "incomplete": "Incomplete",
}
# Against another version, "no effect" must not read as "useless".
_BETWEEN_VERSIONS = _WORDS | {"helps": "Better", "hurts": "Worse", "no-effect": "No different"}
_OTHER_TONES = {
    "keep": "good",
    **dict.fromkeys(("fix", "failed"), "bad"),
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
def cause(run: Run, delays: Delays) -> str:
    return in_page_words(delays.cause_of(run))


@register.filter
def shows_verdict(run: Run) -> bool:
    return KINDS[run.kind].shows_verdict


@register.filter
def is_of_a_search(run: Run) -> bool:
    return run.kind in KINDS_OF_A_SEARCH


@register.filter
def cells(row: Row, table: Table) -> list[tuple[str, Column, str]]:
    """Give each cell's text, its column, and the run that it links to."""
    runs = [*(row.cell_runs or [row.run_id]), *[""] * len(row.cells)]
    found = zip(row.cells, table.columns, runs, strict=False)
    return [(_worded(text, column), column, run_id) for text, column, run_id in found]


def _worded(text: str, column: Column) -> str:
    return text if column.kind == "quoted" else in_page_words(text)
