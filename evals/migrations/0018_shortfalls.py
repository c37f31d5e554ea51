from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0017_parse_stored_suites")]

    operations = [
        migrations.AddField(model_name="run", name="shortfall", field=models.JSONField(null=True)),
    ]
