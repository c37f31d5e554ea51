"""Each skill's line in the portfolio is marked to be made anew."""

from django.apps.registry import Apps
from django.db import migrations


def refresh_each_skills_latest_run(apps: Apps, _: object) -> None:
    """The portfolio's trends now break wherever two runs are not like for like."""
    latest = apps.get_model("evals", "SkillStatus").objects.values("run")
    apps.get_model("evals", "Run").objects.filter(pk__in=latest).update(needs_refresh=True)


class Migration(migrations.Migration):
    dependencies = [("evals", "0002_derived_records")]

    operations = [migrations.RunPython(refresh_each_skills_latest_run, migrations.RunPython.noop)]
