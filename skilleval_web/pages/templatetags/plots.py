"""The small plots that stand in table rows, as SVG that needs no script."""

from collections.abc import Sequence

from django import template

from evals.portfolio.history import Point
from judges.statistics import Effect

register = template.Library()

TREND_WIDTH, TREND_HEIGHT = 96, 28


@register.inclusion_tag("parts/interval.svg")
def interval_plot(effect: Effect, limit: float, tone: str = "") -> dict[str, object]:
    places = {name: _across(value, limit) for name, value in vars(effect).items()}
    return {**places, "tone": tone}


@register.inclusion_tag("parts/diff.svg")
def diff_plot(diff: float, rounds: Sequence[float], limit: float, tone: str) -> dict[str, object]:
    dots = sorted({_across(each, limit) for each in rounds}) if len(rounds) > 1 else []
    return {"end": _across(diff, limit), "dots": dots, "tone": tone}


@register.inclusion_tag("parts/trend.svg")
def trend_plot(points: Sequence[Point]) -> dict[str, object]:
    """Plot the points, breaking the line wherever two runs were not like for like."""
    step = (TREND_WIDTH - 8) / max(len(points) - 1, 1)
    dots, strokes = [], []
    for index, point in enumerate(points):
        x = TREND_WIDTH - 4 - step * (len(points) - 1 - index)
        y = TREND_HEIGHT / 2 - point.mean / point.scale * (TREND_HEIGHT / 2 - 3)
        dots.append((f"{x:.1f}", f"{y:.1f}"))
        strokes.append(f"{'M' if point.changes or not index else 'L'}{x:.1f} {y:.1f}")
    return {"dots": dots, "path": "".join(strokes), "means": [point.mean for point in points]}


def _across(value: float, limit: float) -> str:
    return f"{50 + 47 * value / limit:.1f}%"
