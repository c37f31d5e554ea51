"""Fixtures with which one test runs in chat, in our agent and in both real clients."""

import pytest

from evals.models import Policy
from evals.plans.rules import Rules
from evals.reports.evidence.pair import PairEvidence
from tests.support import planted
from tests.support.clients import MODELS
from tests.support.runs import evaluate
from tests.support.talking import RUNNERS


@pytest.fixture(params=[pytest.param(r, marks=[pytest.mark.slow] * (r in MODELS)) for r in RUNNERS])
def runner(request):
    return request.param


@pytest.fixture
def measure(request, transactional_db, provider, monkeypatch):
    """Run one task with these fields, or a whole comparison."""

    def measure(runner="chat", comparison=None, *, options=None, allow=(), sandbox=None, **task):
        Policy(pk=1, allows_clients=True, allows_hidden_tests=True, allows_images=True).save()
        # The tests' worker is a server's, which would keep to its own sandbox.
        monkeypatch.setattr(Rules, "permits", lambda *_: True)
        chosen = {"runner": runner, "judge_orders": "one"}
        if runner in MODELS:
            request.getfixturevalue("real_clients")
            chosen["model"] = MODELS[runner]
        rules = Rules(allowed_commands=allow, **({"sandbox": sandbox} if sandbox else {}))
        comparison = comparison or planted.comparison([{"id": "a", "prompt": "Paint it.", **task}])
        return evaluate(comparison, rules=rules, **chosen | (options or {}))

    return measure


@pytest.fixture
def arm():
    def arm(summary, side="candidate"):
        return PairEvidence.read(summary.run, summary.pairs[0]).arms[side]

    return arm
