"""Each skill and suite gets its current version, and each line of the portfolio is made anew."""

from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, Greatest


def _mark_current(versions: Any, runs: Any) -> None:
    """`runs` are those of one version. A page may have run an old one, but files are what is in use."""
    branches = [
        f"{prefix}{name}" for name in settings.MAIN_BRANCHES for prefix in ("", "refs/heads/")
    ]
    on_main = runs.filter(branch__in=["", *branches])
    from_files = on_main.filter(Q(from_ci=True) | ~Q(owner="server")).order_by("-created_at")
    last_brought = Coalesce(Subquery(from_files.values("created_at")[:1]), F("created_at"))
    versions.filter(Exists(on_main) | ~Exists(runs)).update(
        made_current_at=Greatest(F("created_at"), last_brought)
    )


def mark_current_versions(apps: Apps, _: object) -> None:
    runs = apps.get_model("evals", "Run").objects
    _mark_current(
        apps.get_model("evals", "SkillVersion").objects, runs.filter(candidate=OuterRef("pk"))
    )
    _mark_current(
        apps.get_model("evals", "SuiteVersion").objects, runs.filter(suite=OuterRef("pk"))
    )


def refresh_statuses(apps: Apps, _: object) -> None:
    statuses = apps.get_model("evals", "SkillStatus").objects
    for status in statuses.exclude(run=None):
        status.scale = status.trend[-1]["scale"] if status.trend else 3
        status.save(update_fields=["scale"])
    runs = apps.get_model("evals", "Run").objects
    runs.filter(pk__in=statuses.values("run")).update(needs_refresh=True)


class Migration(migrations.Migration):
    dependencies = [("evals", "0011_projects_and_current_versions")]

    operations = [
        migrations.RunPython(mark_current_versions, migrations.RunPython.noop),
        migrations.RunPython(refresh_statuses, migrations.RunPython.noop),
    ]
