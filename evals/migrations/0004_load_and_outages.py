"""Runs are laid out a little at a time, wait out outages, and store each text once."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0003_refresh_trends"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="conclude_by",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="pair_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="pairs_laid_out",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="step_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="steps_closed",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
