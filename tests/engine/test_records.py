import pytest
from django.core.management import call_command
from django.db import connection


@pytest.mark.django_db
def test_the_migrations_match_the_models_on_the_database_that_was_asked_for(request):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    assert (connection.vendor == "postgresql") == request.config.getoption("postgresql")
