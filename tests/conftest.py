import gc
import os
import signal
from pathlib import Path
from uuid import uuid4

import pytest
from django.conf import settings
from django.db import connections

from evals.commits.cache import CACHE_VARIABLE
from evals.providers import retry
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox
from skilleval_web import workers
from skilleval_web.deployment import Deployment, database
from tests.support.clients import installed_clients
from tests.support.commands import Project, missing, program
from tests.support.containers import NO_ENGINE, set_up
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.services import Postgres
from tests.support.tiers import fast_tier, is_long

LIVE_TESTS = Path(__file__).parent / "live"
SHARED_FIXTURES = {"_running_issuer", "_running_team", "installed"}


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="Run only the tier of `make check`.")
    parser.addoption("--brief", action="store_true", help="Leave out what `make test-long` adds.")
    parser.addoption("--postgresql", action="store_true", help="Keep the records in PostgreSQL.")
    parser.addoption("--live", action="store_true", help="Run tests/live, which spends money.")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path == LIVE_TESTS and not config.getoption("live") else None


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(NO_ENGINE)
    # The SDKs and the collected tests never die, and Python would keep searching them for garbage.
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(config, items):
    for item in items:
        # One worker takes all the tests that share these, so that each is set up only once.
        for name in SHARED_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))
    if config.getoption("fast") or config.getoption("brief"):
        usual = [item for item in items if not is_long(item)]
        chosen = list(fast_tier(usual)) if config.getoption("fast") else usual
        config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
        items[:] = chosen
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if not request.config.getoption("postgresql"):
        yield
        return
    with Postgres() as server:
        settings.DATABASES["default"].update(database(Deployment(database_url=server.url())))
        settings.DATABASES["default"]["TEST"]["NAME"] = None
        del connections["default"]
        yield


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    clear_provider_variables(monkeypatch)


@pytest.fixture(autouse=True)
def _a_cache_of_its_own(monkeypatch, tmp_path_factory):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path_factory.getbasetemp() / f"cache-{uuid4()}"))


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
    with Project(tmp_path, may_fork=True) as folder:
        yield folder


@pytest.fixture
def needs_bubblewrap():
    program("bwrap", "apt-get install bubblewrap")
    if reason := why_unavailable(Sandbox()):
        missing(reason)


@pytest.fixture
def real_clients(needs_bubblewrap, monkeypatch):
    """The pinned clients come first on the PATH, so a developer's own are never run."""
    monkeypatch.setenv("PATH", f"{installed_clients()}{os.pathsep}{os.environ['PATH']}")
