"""Rules for clients and images, what steps need and workers have, and whole answers' keys."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0008_hidden_tests"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="answer_key",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="policy",
            name="allows_builds",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="policy",
            name="allows_clients",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="policy",
            name="allows_images",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="policy",
            name="allows_network_for_tests",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="needs",
            field=models.CharField(blank=True, default="", max_length=100),
        ),
        migrations.AddField(
            model_name="workerprocess",
            name="abilities",
            field=models.JSONField(default=dict),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("answer_key__gt", "")),
                fields=["answer_key"],
                name="whole_answers",
            ),
        ),
    ]
