"""Stored hashes keep the values that the first release gave them.

If one of these fails, paid calls are no longer found, or runs no longer know their repeats. Mend
the code, and never the value.
"""

import hashlib
import json

import pytest

from evals.engine.reuse import call_key
from evals.formats.trigger_set import Query
from evals.kinds.comparison.request import comparison_request
from evals.kinds.draft.plan import draft_request
from evals.kinds.draft.steps import DraftSpec
from evals.kinds.judge_check.plan import judge_check_request
from evals.kinds.triggers.plan import triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.plans.options import Options
from evals.providers.messages import Message, Request, ToolCall, ToolResult
from evals.runners.rules import Rules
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
    "pairwise": "0ba9a1d768df983f",
    "agent": "402262e8d6214687",
    "triggers": "2530199fbb9f690b",
    "draft": "21004e50377fcf52",
    "judge-check": "d311ab4de137a459",
}
IDENTITIES = {
    "pairwise": "fe0db285b6af1913",
    "agent": "2df60b61827ef8ff",
    "triggers": "0a9ebd8f8cececeb",
    "draft": "c43fc1a227f76504",
    "judge-check": "dc891ea0ea04e1cf",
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


def with_the_first_agent(plan):
    chat, agent = plan.runners
    runners = chat, agent.model_copy(update={"tools_version": 1})
    scorer = plan.scorer.model_copy(update={"prompt_version": 1})
    return plan.model_copy(update={"runners": runners, "scorer": scorer})


class RequestWithMore(Request):
    effort: str | None = None


class TaskWithMore(Task):
    expectations: tuple[str, ...] = ()


@pytest.mark.parametrize("name", REQUESTS)
def test_a_runs_inputs_hash_as_released(name):
    plan = REQUESTS[name]().plan
    plan = with_the_first_agent(plan) if name == "agent" else plan
    assert plan.input_hash().startswith(INPUT_HASHES[name])


@pytest.mark.parametrize("name", REQUESTS)
def test_a_submission_is_known_again_as_released(name):
    identity = json.dumps(REQUESTS[name]().identity())
    assert hashlib.sha256(identity.encode()).hexdigest().startswith(IDENTITIES[name])


def test_a_call_has_the_released_key():
    assert call_key(Request(**REQUEST)).startswith("5ebaa0982ef37ba5")


def test_versions_have_the_released_digests():
    assert COMPARISON.candidate.digest.startswith("0f7a87656ad9d3e2")
    assert COMPARISON.suite.digest.startswith("5f5cc374c93d53d3")


def test_a_new_optional_field_changes_a_calls_key_only_when_it_is_set():
    assert call_key(RequestWithMore(**REQUEST)) == call_key(Request(**REQUEST))
    assert call_key(RequestWithMore(**REQUEST, effort="high")) != call_key(Request(**REQUEST))


def test_a_new_optional_field_changes_a_runs_inputs_only_when_it_is_set():
    plan = REQUESTS["pairwise"]().plan

    def hash_with(**more):
        tasks = tuple(TaskWithMore(**dict(task), **more) for task in plan.tasks)
        return plan.model_copy(update={"tasks": tasks}).input_hash()

    assert hash_with() == plan.input_hash()
    assert hash_with(expectations=["Is short"]) != plan.input_hash()
