"""Stored hashes keep their values.

If one of these fails, paid calls are no longer found, or runs no longer know their repeats. Mend
the code, or add a migration that hashes the stored runs anew.
"""

import hashlib
import json

import pytest

from evals.engine.calls.reuse import call_key
from evals.formats.trigger_set import Query
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.generation.draft import DraftSpec
from evals.kinds.generation.plan import draft_request
from evals.kinds.judge_check.plan import judge_check_request
from evals.kinds.triggers.plan import triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.providers.messages import Message, Request, ToolCall, ToolResult
from judges.calibration import LabelledPair
from judges.tasks import Task
from tests.support import graded, planted
from tests.support.models import MODELS

OPTIONS = Options(**MODELS)
COMPARISON = planted.comparison(2)
REQUESTS = {
    "pairwise": lambda: comparison_request(COMPARISON, OPTIONS, Rules()),
    "agent": lambda: comparison_request(
        graded.graded_comparison(), OPTIONS, Rules(allowed_commands=("python3",))
    ),
    "triggers": lambda: triggers_request(
        COMPARISON.candidate,
        [Query(text="Grüß mich", should_trigger=True)],
        [SkillListing(name="rival", description="Logs.")],
        OPTIONS,
    ),
    "draft": lambda: draft_request(COMPARISON.candidate, DraftSpec.of("d", "chat", 5), OPTIONS),
    "judge-check": lambda: judge_check_request(
        [LabelledPair(task=COMPARISON.suite.tasks[0], first="a", second="b", expected=1)],
        "mine",
        OPTIONS,
    ),
}
INPUT_HASHES = {
    "pairwise": "57d69581a2bdca5e",
    "agent": "da835e7481b0a322",
    "triggers": "61626dd403d39dbd",
    "draft": "7ca54bdba1a02fac",
    "judge-check": "3afa1d27b40a8344",
}
IDENTITIES = {
    "pairwise": "a9b725480dec5ace",
    "agent": "691a6a7d4c1907cb",
    "triggers": "af47fc057bba70b7",
    "draft": "fdcee3433bddb918",
    "judge-check": "6ef7fa7d6f469b84",
}
REQUEST = {
    "model": "openai:m",
    "system": "Grüße",
    "max_tokens": 9,
    "messages": [
        Message(role="assistant", text="", tool_calls=[ToolCall(id="1", name="t", arguments="{}")]),
        Message(role="user", text="", tool_results=[ToolResult(call_id="1", name="t", text="ok")]),
    ],
}


class TaskWithMore(Task):
    expectations: tuple[str, ...] = ()


@pytest.mark.parametrize("name", REQUESTS)
def test_a_runs_inputs_keep_their_hash(name):
    assert REQUESTS[name]().plan.input_hash().startswith(INPUT_HASHES[name])


@pytest.mark.parametrize("name", REQUESTS)
def test_a_submission_is_known_again(name):
    identity = json.dumps(REQUESTS[name]().identity())
    assert hashlib.sha256(identity.encode()).hexdigest().startswith(IDENTITIES[name])


def test_a_call_has_the_released_key():
    assert call_key(Request(**REQUEST)).startswith("5ebaa0982ef37ba5")


def test_versions_have_the_released_digests():
    assert COMPARISON.candidate.digest.startswith("0f7a87656ad9d3e2")
    assert COMPARISON.suite.digest.startswith("5f5cc374c93d53d3")


def test_an_optional_field_changes_a_calls_key_once_it_is_set():
    assert call_key(Request(**REQUEST, effort="high")) != call_key(Request(**REQUEST))


def test_a_new_optional_field_changes_a_runs_inputs_only_when_it_is_set():
    plan = REQUESTS["pairwise"]().plan

    def hash_with(**more):
        tasks = tuple(TaskWithMore(**dict(task), **more) for task in plan.tasks)
        return plan.model_copy(update={"tasks": tasks}).input_hash()

    assert hash_with() == plan.input_hash()
    assert hash_with(expectations=["Is short"]) != plan.input_hash()
