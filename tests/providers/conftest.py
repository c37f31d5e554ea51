import pytest

from tests.support.fake_provider import FakeProvider, clear_provider_variables


@pytest.fixture
def provider(monkeypatch):
    clear_provider_variables(monkeypatch)
    with FakeProvider() as fake:
        for variable, value in fake.env.items():
            monkeypatch.setenv(variable, value)
        yield fake
