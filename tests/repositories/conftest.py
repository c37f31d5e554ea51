import pytest

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from evals.models import Policy
from evals.plans.rules import Rules
from evals.workspace.spec import Sandbox
from tests.support.projects import project_with_a_bug, write_skill
from tests.support.runs import evaluate


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return project_with_a_bug(tmp_path / "app")


@pytest.fixture
def read(app, tmp_path):
    """Write a skill beside the project, or in `folder`, and read it with its suite."""

    def read(tasks=({},), folder=tmp_path / "greeter", **shared):
        shared = {"repository": {"path": "../app", "ref": "buggy"}} | shared
        return read_comparison(Bundle.from_path(write_skill(folder, tasks, **shared)))

    return read


@pytest.fixture
def sandbox(request):
    kind = getattr(request, "param", "bubblewrap")
    request.getfixturevalue("containers" if kind == "container" else "needs_bubblewrap")
    return Sandbox(kind=kind)


@pytest.fixture
def measure(transactional_db, provider, sandbox):
    # A server's worker takes only the steps that its rules and its sandbox allow.
    Policy(pk=1, allows_clients=True, allows_images=sandbox.is_a_container).save()

    def measure(comparison, hosts=(), **options):
        rules = Rules(allowed_commands=("shell",), sandbox=sandbox, allowed_hosts=hosts)
        return evaluate(comparison, rules=rules, judge_provider="none", **options)

    return measure
