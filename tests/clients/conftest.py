import pytest

from evals.models import Policy
from tests.support import planted
from tests.support.clients import MODELS
from tests.support.clouds import clouds, only_loopback, private_key, signed_in
from tests.support.runs import evaluate

__all__ = ["clouds", "only_loopback", "private_key", "signed_in"]


@pytest.fixture(params=list(MODELS))
def client(request, real_clients):
    return request.param


@pytest.fixture
def server(transactional_db, real_clients, provider):
    """The tests' worker is a server's, so it needs an administrator's leave."""
    Policy(pk=1, allows_clients=True).save()


@pytest.fixture
def measure(server):
    def measure(client="claude-code", comparison=None, **options):
        asked = {"runner": client, "model": MODELS[client], "judge_orders": "one"} | options
        return evaluate(comparison or planted.comparison(1), **asked)

    return measure
