"""A provider may put another model behind a name, and a report says so."""

from collections.abc import Iterator

from evals.engine.storage.records import StoredRun
from evals.models import Run
from evals.plans.blind_spots import named
from evals.plans.results import ServedModels
from evals.providers.registry import display_name
from evals.reports.summary import Summary


def notes_on_served_models(summary: Summary) -> Iterator[str]:
    run, served = summary.run, summary.served_models
    if now := served.candidate if run.baseline_model else served.answers:
        yield from _change(run.model, now, _served_before(run, model=run.model).answers)
    if now := served.judge:
        yield from _change(run.judge, now, _served_before(run, judge=run.judge).judge)


def _served_before(run: Run, **same: str) -> ServedModels:
    earlier = Run.objects.done().filter(kind=run.kind, created_at__lt=run.created_at, **same)
    before = earlier.order_by("-created_at").first()
    return StoredRun(before).served_models() if before else ServedModels()


def _change(model: str, now: tuple[str, ...], before: tuple[str, ...]) -> Iterator[str]:
    name = display_name(model)
    if len(now) > 1:
        yield f"More than one model replied under the name {name}: {named(now)}."
    elif before and now[0] not in before:
        yield f"Under the name {name}, {now[0]} replied. In an earlier run it was {named(before)}."
