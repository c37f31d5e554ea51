"""Claude Code on a company's cloud, through the cloud's own SDK, with dummy credentials."""

import json
import logging

import pytest
from django.core import serializers

from evals.clients.table import CLIENTS
from evals.models import Call
from evals.providers.errors import FatalError, TransientError
from evals.providers.registry import relay
from evals.reports.evidence.pair import PairEvidence
from tests.support import planted
from tests.support.clients import running
from tests.support.clouds import TOKEN
from tests.support.fake_provider import Raw
from tests.support.streams import streamed_by_aws

APIS = CLIENTS["claude-code"].apis
BEDROCK = "bedrock:global.anthropic.claude-sonnet-4-6"


def on_bedrock(path="/model/m/invoke-with-response-stream"):
    body = json.dumps({"messages": [{"role": "user", "content": "Hi"}]}).encode()
    return relay(APIS["bedrock"].read(path, body, {}, BEDROCK, 100))


@pytest.mark.parametrize(
    ("model", "ending", "beta"),
    [
        (BEDROCK, "/invoke-with-response-stream", "tool-search-tool"),
        ("vertex-claude:claude-haiku-4-5@20251001", ":streamRawPredict", "tool-search-tool"),
        ("foundry:claude-sonnet-4-6", "/v1/messages?beta=true", "advanced-tool-use"),
    ],
)
def test_the_worker_signs_each_call_and_no_credential_gets_further(
    signed_in, measure, caplog, model, ending, beta
):
    def respond(seen):
        return f"Signed with {TOKEN}." if seen.turn else running(seen, "env")

    caplog.set_level(logging.DEBUG, "evals")
    signed_in.respond = planted.acting(respond, lambda seen: planted.verdict("tie", 0))
    summary = measure(model=model)
    asked = [seen for seen in signed_in.requests if not seen.is_judge]
    assert len(asked) == 4 and summary.blind_spots == [] and summary.total_use.cost > 0
    for seen in asked:
        assert seen.target.endswith(ending) and seen.model == model.partition(":")[2]
        assert TOKEN in json.dumps(seen.headers) and "gateway" not in seen.target
        assert beta in str(seen.body.get("anthropic_beta") or seen.headers["anthropic-beta"])

    answer = PairEvidence.read(summary.run, summary.pairs[0]).arms["candidate"].answer
    assert answer.text == "Signed with [key]." and "_AUTH=1" in asked[-1].tool_results[0]
    kept = [answer.model_dump_json(), serializers.serialize("json", Call.objects.all())]
    assert "dummy" not in "".join([*kept, caplog.text, *(json.dumps(s.body) for s in asked)])


def test_counting_tokens_is_no_call():
    path = "/v1/projects/p/locations/global/publishers/anthropic/models/count-tokens:rawPredict"
    assert not APIS["vertex-claude"].is_a_call(path)
    assert not APIS["bedrock"].is_a_call("/model/m/count-tokens")


def test_bedrock_streams_only_where_the_path_asks_for_it(signed_in):
    assert json.loads(on_bedrock("/model/m/invoke").echo)["content"][0]["text"] == "ok"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (streamed_by_aws([{"type": "error", "error": {"type": "throttlingException"}}]), "429"),
        (Raw("<html>Sign in to the proxy.</html>"), "could not be read"),
    ],
)
def test_a_faulty_stream_of_bedrocks_is_tried_again(signed_in, reply, words):
    signed_in.respond = lambda seen: reply
    with pytest.raises(TransientError, match=words):
        on_bedrock()


def test_missing_credentials_stop_the_run_with_the_fix(clouds):
    with pytest.raises(FatalError, match=r"Could not sign in.*login"):
        on_bedrock()
