import pytest
from django.test import Client

from skilleval_web.accounts.models import User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND


@pytest.fixture(autouse=True)
def _team(settings, db):
    settings.IS_TEAM = True


@pytest.fixture
def signed_in():
    def client_of(role):
        client = Client()
        client.user = User.objects.create_user(role, password="a long pass phrase", role=role)
        client.force_login(client.user, PASSWORD_BACKEND)
        return client

    return client_of
