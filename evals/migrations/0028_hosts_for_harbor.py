from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("evals", "0027_baseline_model")]

    operations = [migrations.RemoveField(model_name="policy", name="allows_network_for_tests")]
