"""A server keeps uploaded commits, and the hosts that an administrator allows."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0023_findings"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("chunks", models.JSONField()),
                ("commits", models.JSONField()),
                ("beyond", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="PackChunk",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
                ("sent_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.AddField(
            model_name="policy",
            name="allowed_hosts",
            field=models.JSONField(blank=True, default=list),
        ),
    ]
