from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0019_fill_shortfalls_and_gates")]

    operations = [
        migrations.AddField(
            model_name="step",
            name="failure",
            field=models.CharField(
                blank=True, default="", help_text="A FailureCode.", max_length=20
            ),
        ),
    ]
