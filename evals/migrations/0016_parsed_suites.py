"""A suite's version gets its format, and a row for its parsed tasks."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0015_count_runs_by_status")]

    operations = [
        migrations.CreateModel(
            name="ParsedSuite",
            fields=[
                (
                    "version",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="evals.suiteversion",
                    ),
                ),
                ("data", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="suiteversion",
            name="format",
            field=models.CharField(default="", max_length=20),
            preserve_default=False,
        ),
        migrations.RemoveConstraint(model_name="suiteversion", name="one_suite_per_content"),
        migrations.AddConstraint(
            model_name="suiteversion",
            constraint=models.UniqueConstraint(
                fields=("suite", "digest", "format"), name="one_suite_per_content"
            ),
        ),
    ]
