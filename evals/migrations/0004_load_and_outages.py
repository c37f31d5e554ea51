"""Runs are laid out a little at a time, wait out outages, and store each text once."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0003_refresh_trends"),
    ]

    operations = [
        migrations.CreateModel(
            name="Outage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job_id", models.CharField(max_length=12)),
                ("model", models.CharField(max_length=200)),
                ("error", models.TextField()),
                ("since", models.DateTimeField()),
                ("probe_at", models.DateTimeField()),
                ("is_given_up", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="StoredReport",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="evals.run",
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                ("release", models.CharField(max_length=50)),
                ("report", models.BinaryField()),
                ("json_report", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="StoredText",
            fields=[
                ("digest", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("compressed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="TextUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_evidence", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="WorkerProcess",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("steps_in_flight", models.PositiveIntegerField(default=0)),
                ("seen_at", models.DateTimeField()),
                ("looked_for_work_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="follows",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="policy",
            name="evidence_days",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="conclude_by",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="is_being_pruned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="lost_to_outage",
            field=models.TextField(blank=True),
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
            name="pruned_at",
            field=models.DateTimeField(help_text="When its evidence was dropped.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="slowed_by",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="slowed_until",
            field=models.DateTimeField(null=True),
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
        migrations.AddField(
            model_name="step",
            name="call_in_flight",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="step",
            name="model",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="step",
            name="outages_met",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="step",
            name="postponed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="call",
            name="reply",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="call",
            name="request",
            field=models.JSONField(null=True),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("state", "leased"), models.Q(("call_in_flight", ""), _negated=True)
                ),
                fields=("call_in_flight",),
                name="one_step_for_each_call",
            ),
        ),
        migrations.AddConstraint(
            model_name="outage",
            constraint=models.UniqueConstraint(fields=("job_id", "model"), name="one_outage_each"),
        ),
        migrations.AddField(
            model_name="textuse",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="evals.run",
            ),
        ),
        migrations.AddField(
            model_name="textuse",
            name="text",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="uses",
                to="evals.storedtext",
            ),
        ),
        migrations.AddConstraint(
            model_name="textuse",
            constraint=models.UniqueConstraint(
                fields=("run", "is_evidence", "text"), name="each_use_once"
            ),
        ),
    ]
