"""Companies' routes, through the clouds' own SDKs, with dummy credentials on loopback."""

import json
import sys

import pytest

from evals.providers.errors import FatalError, ProviderError, TransientError
from evals.providers.registry import PROVIDERS, check_ready, send
from tests.providers.calls import WRITE_FILE, Verdict, request
from tests.support.clouds import TOKEN
from tests.support.fake_provider import Raw, Say

BEDROCK, VERTEX_CLAUDE, VERTEX_GEMINI, FOUNDRY = ROUTES = (
    "bedrock:global.anthropic.claude-sonnet-4-6",
    "vertex-claude:claude-haiku-4-5@20251001",
    "vertex-gemini:gemini-3.5-flash",
    "foundry:claude-sonnet-4-6",
)
every_route = pytest.mark.parametrize("model", ROUTES)
pytestmark = pytest.mark.usefixtures("only_loopback")


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        (BEDROCK, "/model/global.anthropic.claude-sonnet-4-6/invoke"),
        (VERTEX_CLAUDE, "/acme/locations/global/publishers/anthropic/models/claude-haiku-4-5@"),
        (VERTEX_GEMINI, "/acme/locations/global/publishers/google/models/gemini-3.5-flash:"),
        (FOUNDRY, "/v1/messages"),
    ],
)
def test_a_call_carries_the_clouds_credentials_and_no_makers_key(signed_in, model, ending):
    assert send(request(model)).text == "ok"

    [seen] = signed_in.requests
    headers = json.dumps(seen.headers)
    assert ending in seen.target
    assert TOKEN in headers
    assert "dummy-anthropic-key" not in headers and "dummy-gemini-key" not in headers


@every_route
def test_schemas_and_tools_work_as_at_the_maker(signed_in, model):
    signed_in.respond = lambda seen: Say("", tool_calls=[("write_file", {})])
    reply = send(request(model, tools=[WRITE_FILE], reply_schema=Verdict.model_json_schema()))
    assert reply.tool_calls[0].name == "write_file"
    assert "winner" in signed_in.requests[0].schema["properties"]


@pytest.mark.parametrize(
    ("model", "variable"),
    [(BEDROCK, "AWS_BEARER_TOKEN_BEDROCK"), (FOUNDRY, "ANTHROPIC_FOUNDRY_API_KEY")],
)
def test_a_key_needs_no_sign_in(clouds, monkeypatch, model, variable):
    monkeypatch.setenv(variable, "dummy-route-key")
    send(request(model))
    assert "dummy-route-key" in json.dumps(clouds.requests[0].headers)


def test_an_empty_key_does_not_hide_the_sign_in(signed_in, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "")
    send(request(BEDROCK))
    assert signed_in.requests[0].headers["authorization"].startswith("AWS4-HMAC-SHA256")


@every_route
def test_missing_credentials_stop_the_run_with_the_fix(clouds, model):
    with pytest.raises(FatalError, match=r"Could not sign in.*login"):
        send(request(model))
    assert not clouds.requests


@pytest.mark.parametrize("model", [VERTEX_CLAUDE, VERTEX_GEMINI])
def test_a_sign_in_that_has_expired_stops_the_run_with_the_fix(signed_in, model):
    signed_in.routes["/token"] = lambda body: Raw({"error": "invalid_grant"}, 400)
    with pytest.raises(FatalError, match="gcloud auth"):
        send(request(model))


def test_an_unknown_aws_profile_stops_the_run(clouds, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "nobody")
    with pytest.raises(FatalError, match="ProfileNotFound"):
        send(request(BEDROCK))


@every_route
def test_a_token_that_the_cloud_echoes_is_hidden(signed_in, model):
    signed_in.respond = lambda seen: Raw({"message": f"Not allowed: {TOKEN}"}, 403)
    with pytest.raises(FatalError, match=r"Not allowed: \[key\].*login"):
        send(request(model))


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (400, "The provided model identifier is invalid.", FatalError),
        (400, "Input is too long for requested model.", ProviderError),
        (429, "Too many tokens per day, please wait before trying again.", FatalError),
        (429, "Too many requests, please wait before trying again.", TransientError),
    ],
)
def test_bedrocks_own_errors_are_sorted(signed_in, status, words, kind):
    signed_in.respond = lambda seen: Raw({"message": words}, status)
    with pytest.raises(ProviderError) as caught:
        send(request(BEDROCK))
    assert type(caught.value) is kind


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        (BEDROCK, "AWS_REGION"),
        (VERTEX_CLAUDE, "ANTHROPIC_VERTEX_PROJECT_ID"),
        (VERTEX_GEMINI, "GOOGLE_CLOUD_PROJECT"),
        (FOUNDRY, "ANTHROPIC_FOUNDRY_RESOURCE"),
    ],
)
def test_a_missing_setting_is_named_before_any_call(model, variable):
    with pytest.raises(FatalError, match=f"Set {variable}"):
        check_ready(model)


@pytest.mark.parametrize(("model", "module"), [(BEDROCK, "boto3"), (FOUNDRY, "azure.identity")])
def test_a_missing_extra_is_named_before_any_call(clouds, monkeypatch, model, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(FatalError, match=rf"\[{model.partition(':')[0]}\]"):
        check_ready(model)


def test_foundrys_resource_gives_its_address(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_FOUNDRY_RESOURCE", "acme")
    address = PROVIDERS["foundry"].connection().address
    assert address == "https://acme.services.ai.azure.com/anthropic/"


def test_being_signed_in_to_a_cloud_is_not_having_a_key(signed_in):
    assert not any(row.has_key() for row in PROVIDERS.values() if row.cloud)
