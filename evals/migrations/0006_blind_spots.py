"""A run keeps its blind spots and broken tasks, and a batch how its gate treats them."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0005_count_pairs_and_steps"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="fails_on_blind_spots",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="batch",
            name="has_gate",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="broken_tasks",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="run",
            name="stored_blind_spots",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="skillstatus",
            name="listing",
            field=models.TextField(
                blank=True, help_text="What a host offers a model, if anything."
            ),
        ),
    ]
