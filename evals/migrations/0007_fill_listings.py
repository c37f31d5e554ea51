"""Each skill is listed by its description, until its next run says more."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def list_by_description(apps: Apps, _: object) -> None:
    apps.get_model("evals", "SkillStatus").objects.update(listing=F("description"))


class Migration(migrations.Migration):
    dependencies = [("evals", "0006_blind_spots")]

    operations = [migrations.RunPython(list_by_description, migrations.RunPython.noop)]
