"""A reopened run keeps its earlier result, and each effect is stored with its scale."""

from collections import defaultdict

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

RUNS_AT_A_TIME = 500


def copy_scales_from_plans(apps: Apps, _: object) -> None:
    plans = apps.get_model("evals", "FrozenPlan").objects.filter(run__effect_mean__isnull=False)
    runs_by_scale = defaultdict(list)
    for run_id, plan in plans.values_list("run", "data").iterator():
        if scale := _scale_of(plan):
            runs_by_scale[scale].append(run_id)
    runs = apps.get_model("evals", "Run").objects
    for scale, ids in runs_by_scale.items():
        for start in range(0, len(ids), RUNS_AT_A_TIME):
            runs.filter(pk__in=ids[start : start + RUNS_AT_A_TIME]).update(effect_scale=scale)


def _scale_of(plan: object) -> float | None:
    """The first version of a plan only said whether it was graded. A damaged plan says nothing."""
    match plan:
        case {"scorer": {"scale": {"limit": int() | float() as limit}}}:
            return limit
        case {"is_graded": is_graded, "judge": judge}:
            return 100 if is_graded and judge else 3
    return None


class Migration(migrations.Migration):
    dependencies = [("evals", "0012_fill_current_versions")]

    operations = [
        migrations.CreateModel(
            name="EarlierResult",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="evals.run",
                    ),
                ),
                ("data", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="effect_scale",
            field=models.FloatField(help_text="The largest effect there could be.", null=True),
        ),
        migrations.RunPython(copy_scales_from_plans, migrations.RunPython.noop),
    ]
