import pytest

from evals.workspace.interface import Workspace
from tests.runners.scripted import DEFAULTS


def _enter(request, monkeypatch):
    if request.param == "bubblewrap":
        request.getfixturevalue("needs_bubblewrap")
    if request.param == "container":
        request.getfixturevalue("containers")
        monkeypatch.setitem(DEFAULTS, "kind", "container")
    return request.param != "unconfined"


@pytest.fixture(params=["bubblewrap", "container", "unconfined"])
def sandboxed(request, monkeypatch):
    """For the promises that hold in each sandbox, and without one."""
    return _enter(request, monkeypatch)


@pytest.fixture(params=["bubblewrap", "container"])
def each_sandbox(request, monkeypatch):
    _enter(request, monkeypatch)


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "canary.txt"
    path.write_text("tweet")
    return path


@pytest.fixture
def homes(monkeypatch):
    """The temporary folder of each answer."""
    seen, start = [], Workspace.__init__

    def noting(self, spec, home, *others):
        seen.append(home)
        start(self, spec, home, *others)

    monkeypatch.setattr(Workspace, "__init__", noting)
    return seen
