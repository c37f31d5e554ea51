import pytest

from tests.providers.calls import ROWS
from tests.support.clouds import clouds, only_loopback, private_key, signed_in

__all__ = ["clouds", "only_loopback", "private_key", "signed_in"]


@pytest.fixture
def services(provider, monkeypatch):
    """Every service that speaks OpenAI's protocols is the loopback provider too."""
    for row in ROWS:
        for name, value in provider.env_for(row).items():
            monkeypatch.setenv(name, value)
    return provider
