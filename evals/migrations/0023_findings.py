"""A status holds its findings. A run notes a part of a suite, and calls that got no reply."""

from django.apps.registry import Apps
from django.db import migrations, models


def fill_findings(apps: Apps, _: object) -> None:
    """Each status shows its run until it is refreshed, which pools that with the others."""
    statuses = apps.get_model("evals", "SkillStatus").objects
    for status in statuses.filter(run__effect_mean__isnull=False).select_related("run__candidate"):
        run = status.run
        finding = {
            "run_id": run.id,
            "version": run.candidate.number,
            "verdict": run.verdict,
            "effect": {"mean": run.effect_mean, "low": run.effect_low, "high": run.effect_high},
            "scale": status.scale,
            "pairs": run.pair_count,
        }
        status.findings = {run.model: finding}
        status.save(update_fields=["findings"])
    runs = apps.get_model("evals", "Run").objects
    runs.filter(pk__in=statuses.values("run")).update(needs_refresh=True)


class Migration(migrations.Migration):
    dependencies = [("evals", "0022_rehash_inputs")]

    operations = [
        migrations.AddField("run", "is_of_a_part", models.BooleanField(default=False)),
        migrations.AddField("run", "unanswered_calls", models.PositiveIntegerField(default=0)),
        migrations.AddField(
            "run",
            "unanswered_cost",
            models.DecimalField(decimal_places=9, default=0, max_digits=15),
        ),
        migrations.AddField("skillstatus", "findings", models.JSONField(default=dict)),
        migrations.RunPython(fill_findings),
        migrations.RemoveField("skillstatus", "scale"),
    ]
