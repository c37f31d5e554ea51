"""An administrator decides whether suites may run hidden tests."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evals", "0007_fill_listings"),
    ]

    operations = [
        migrations.AddField(
            model_name="policy",
            name="allows_hidden_tests",
            field=models.BooleanField(default=False),
        ),
    ]
