import pytest

from evals.runners.agent.workspace import Workspace


@pytest.fixture(params=["sandboxed", "unconfined"])
def sandboxed(request):
    """For the promises that hold with the sandbox and without."""
    if request.param == "sandboxed":
        request.getfixturevalue("needs_bubblewrap")
    return request.param == "sandboxed"


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "canary.txt"
    path.write_text("tweet")
    return path


@pytest.fixture
def homes(monkeypatch):
    """The temporary folder of each answer."""
    seen, start = [], Workspace.__init__

    def noting(self, home, *others):
        seen.append(home)
        start(self, home, *others)

    monkeypatch.setattr(Workspace, "__init__", noting)
    return seen
