import pytest

from evals.providers import retry
from tests.support.commands import Project
from tests.support.fake_provider import FakeProvider, clear_provider_variables


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    clear_provider_variables(monkeypatch)


@pytest.fixture
def provider(monkeypatch):
    with FakeProvider() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY_SECONDS", 0.001)


@pytest.fixture
def project(tmp_path):
    """A user's folder, in which to run the real command."""
    with Project(tmp_path) as folder:
        yield folder
