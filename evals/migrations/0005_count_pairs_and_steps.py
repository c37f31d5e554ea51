"""The new columns are filled for earlier runs, which were laid out whole at their start."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce


def count_pairs_and_steps(apps: Apps, _: object) -> None:
    def count_of(rows: QuerySet) -> Coalesce:  # type: ignore[type-arg]
        of_the_run = rows.filter(run=OuterRef("pk")).order_by().values("run")
        return Coalesce(Subquery(of_the_run.annotate(count=Count("pk")).values("count")), 0)

    pairs = apps.get_model("evals", "Pair").objects.all()
    steps = apps.get_model("evals", "Step").objects.all()
    apps.get_model("evals", "Run").objects.update(
        pair_count=count_of(pairs),
        pairs_laid_out=count_of(pairs),
        step_count=count_of(steps),
        steps_closed=count_of(steps.filter(state__in=("done", "failed", "skipped"))),
    )


def name_each_steps_model(apps: Apps, _: object) -> None:
    """Only a step that may yet be performed needs it."""
    steps = apps.get_model("evals", "Step").objects.exclude(state="done")
    run = apps.get_model("evals", "Run").objects.filter(pk=OuterRef("run"))
    steps.filter(kind="answer").update(model=Subquery(run.values("model")))
    steps.filter(kind="judgement").update(model=Subquery(run.values("judge")))


class Migration(migrations.Migration):
    dependencies = [("evals", "0004_load_and_outages")]

    operations = [
        migrations.RunPython(count_pairs_and_steps, migrations.RunPython.noop),
        migrations.RunPython(name_each_steps_model, migrations.RunPython.noop),
    ]
