"""Fixtures that put each company's cloud on loopback, with dummy credentials or none."""

import json
import socket
import time
from uuid import uuid4

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from evals.providers.registry import PROVIDERS
from tests.providers.proxies import pem_of
from tests.support.fake_provider import Raw

TOKEN = "dummy-cloud-token"


@pytest.fixture
def only_loopback(monkeypatch, tmp_path):
    look_up, strays = socket.getaddrinfo, []

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise socket.gaierror
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("HOME", str(tmp_path))
    yield
    assert not strays


@pytest.fixture
def clouds(provider, only_loopback, monkeypatch):
    """Each route is the loopback provider, and nobody is signed in."""
    for row in PROVIDERS.values():
        if row.cloud:
            monkeypatch.setenv(row.cloud.address_variable, provider.address)
    # The SDK keeps a session, credentials and all, for each region.
    monkeypatch.setenv("AWS_REGION", f"test-{uuid4().hex}")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "acme")
    return provider


@pytest.fixture(scope="module")
def private_key():
    return pem_of(rsa.generate_private_key(65537, 2048)).decode()


@pytest.fixture
def signed_in(clouds, private_key, monkeypatch, tmp_path):
    token = {"access_token": TOKEN, "expires_in": 3600, "expires_on": int(time.time()) + 3600}
    clouds.routes["/token"] = lambda body: Raw(token)
    account = {
        "type": "service_account",
        "project_id": "acme",
        "client_email": "tests@acme.invalid",
        "private_key": private_key,
        "token_uri": f"{clouds.address}/token",
    }
    (tmp_path / "account.json").write_text(json.dumps(account))
    variables = {
        "AWS_ACCESS_KEY_ID": "dummy-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_SESSION_TOKEN": TOKEN,
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json"),
        # This is how App Service offers an identity, which takes the place of the metadata service.
        "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
        "IDENTITY_ENDPOINT": f"{clouds.address}/token",
        "IDENTITY_HEADER": "dummy",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return clouds
