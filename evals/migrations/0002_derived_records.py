"""Records get plainer names, and what is derived from a run is refreshed after it has ended.

Stored documents are not rewritten: `evals.documents` upgrades each as it is read.
"""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0001_initial")]

    operations = [
        migrations.RenameField("batch", "left_out", "skipped"),
        migrations.RenameField("pair", "outcome_data", "outcome"),
        migrations.RenameField("run", "inputs", "input_hash"),
        migrations.RenameField("run", "sets_standing", "counts_for_status"),
        migrations.RenameModel("Standing", "SkillStatus"),
        # Its rows are a cache, which is filled again as it is read.
        migrations.DeleteModel("Tally"),
        migrations.CreateModel(
            name="RunStats",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="stats",
                        serialize=False,
                        to="evals.run",
                    ),
                ),
                ("data", models.JSONField()),
            ],
        ),
        # These change nothing in the database, though SQLite would copy each table for them.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("run", "kind", models.CharField(max_length=20)),
                migrations.AlterField("step", "kind", models.CharField(max_length=10)),
                migrations.AlterField(
                    "skillstatus",
                    "skill",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="status",
                        serialize=False,
                        to="evals.skill",
                    ),
                ),
            ]
        ),
        migrations.AddField(
            "run",
            "needs_refresh",
            models.BooleanField(default=False, help_text="What is derived is outdated."),
        ),
        migrations.AddIndex(
            "run",
            models.Index(
                condition=models.Q(("needs_refresh", True)),
                fields=["created_at"],
                name="run_needs_refresh",
            ),
        ),
    ]
