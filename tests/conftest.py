import os
import signal
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connections

from evals.providers import retry
from evals.sandbox.bubblewrap import Bubblewrap
from skilleval_web import workers
from skilleval_web.databases import database
from skilleval_web.environment import Environment
from tests.support.clients import installed_clients
from tests.support.commands import Project, missing, program
from tests.support.containers import NO_ENGINE, set_up
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.services import Postgres

LIVE_TESTS = Path(__file__).parent / "live"


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep the records in PostgreSQL.")
    parser.addoption("--live", action="store_true", help="Run tests/live, which spends money.")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path == LIVE_TESTS and not config.getoption("live") else None


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(NO_ENGINE)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if not request.config.getoption("postgresql"):
        yield
        return
    with Postgres() as server:
        settings.DATABASES["default"].update(database(Environment(database_url=server.url())))
        settings.DATABASES["default"]["TEST"]["NAME"] = None
        del connections["default"]
        yield


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    clear_provider_variables(monkeypatch)


@pytest.fixture(autouse=True)
def _no_servers_worker(monkeypatch):
    """It would outlive its test, and take the steps of later ones."""
    monkeypatch.setattr(workers, "wake", lambda: None)


@pytest.fixture
def containers(monkeypatch):
    for name, value in set_up().items():
        monkeypatch.setenv(name, value)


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


@pytest.fixture
def needs_bubblewrap():
    program("bwrap", "apt-get install bubblewrap")
    if reason := Bubblewrap().why_unavailable():
        missing(reason)


@pytest.fixture
def real_clients(needs_bubblewrap, monkeypatch):
    """The pinned clients come first on the PATH, so a developer's own are never run."""
    monkeypatch.setenv("PATH", f"{installed_clients()}{os.pathsep}{os.environ['PATH']}")
