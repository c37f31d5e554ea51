"""Quotas, plans and workspaces, in the words that the providers use."""

import pytest

from evals.providers.errors import FatalError, ProviderError, RejectedError, TransientError
from evals.providers.registry import check_ready, send
from tests.providers.calls import CLAUDE, GEMINI, GPT, request
from tests.support.fake_provider import Raw

GROQ = "groq:openai/gpt-oss-120b"


def refused(provider, model, status, words, fields=None, **asked):
    provider.respond = lambda seen: Raw({"error": {"message": words, **(fields or {})}}, status)
    with pytest.raises(ProviderError) as caught:
        send(request(model, **asked))
    return caught.value


@pytest.mark.parametrize(
    "words",
    [
        "Your project has exceeded its monthly spending cap. Please go to AI Studio.",
        "Your prepayment credits are depleted. Please go to AI Studio.",
    ],
)
def test_geminis_money_running_out_stops_the_run(provider, words):
    error = refused(provider, GEMINI, 429, words, {"code": 429, "status": "RESOURCE_EXHAUSTED"})
    assert (type(error), words in str(error)) == (FatalError, True)


@pytest.mark.parametrize(
    ("model", "limit", "kind"),
    [
        (GPT, "requests per day (RPD)", FatalError),
        (GPT, "requests per min (RPM)", TransientError),
        (GROQ, "tokens per day (TPD)", FatalError),
        (GROQ, "tokens per minute (TPM)", TransientError),
    ],
)
def test_a_days_limit_stops_the_run_and_a_minutes_is_waited_out(services, model, limit, kind):
    words = f"Rate limit reached for m on {limit}: Limit 200, Used 200, Requested 1."
    assert type(refused(services, model, 429, words, {"code": "rate_limit_exceeded"})) is kind


@pytest.mark.parametrize(
    ("prompt", "limit", "kind", "advice"),
    [
        (1000, 8192, FatalError, "output limit of about 3,500"),
        (5000, 4000, ProviderError, "output limit of about 1,500"),
        (9000, 1000, ProviderError, "shorten the task"),
    ],
)
def test_a_request_over_a_minutes_tokens_names_what_would_help(
    services, prompt, limit, kind, advice
):
    words = (
        "Request too large for model `openai/gpt-oss-120b` in organization `org_1` service tier "
        f"`on_demand` on tokens per minute (TPM): Limit 8000, Requested {prompt + limit}, please "
        "reduce your message size and try again."
    )
    fields = {"type": "tokens", "code": "rate_limit_exceeded"}
    error = refused(services, GROQ, 413, words, fields, max_tokens=limit)
    assert (type(error), advice in str(error)) == (kind, True)


def test_an_output_limit_above_the_models_own_is_named(provider):
    words = "max_tokens: 99000 > 64000, which is the maximum allowed number of output tokens"
    error = refused(provider, CLAUDE, 400, words, max_tokens=99_000)
    assert (type(error), "Lower the output limit" in str(error)) == (RejectedError, True)


@pytest.mark.parametrize(
    ("model", "error", "stop"),
    [
        (
            GPT,
            {"message": "Could not finish the message because max_tokens was reached"},
            "cut-off",
        ),
        (GROQ, {"message": "Failed to call a function.", "code": "tool_use_failed"}, "broken"),
        (GROQ, {"message": "Failed to generate JSON.", "code": "json_validate_failed"}, "broken"),
        (
            GROQ,
            {
                "code": "json_validate_failed",
                "failed_generation": "max completion tokens reached before generating a document",
            },
            "cut-off",
        ),
    ],
)
def test_a_400_about_what_the_model_wrote_is_a_reply_of_unknown_cost(services, model, error, stop):
    services.respond = lambda seen: Raw({"error": error}, 400)
    reply = send(request(model))
    assert (reply.stop, reply.text, reply.usage) == (stop, "", None)


@pytest.mark.parametrize(("written", "sent"), [(" wrkspc_01A ", "wrkspc_01A"), ("", None)])
def test_claude_is_told_the_workspace(provider, monkeypatch, written, sent):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", written)
    send(request(CLAUDE))
    assert provider.requests[0].headers.get("anthropic-workspace-id") == sent


def test_a_key_that_needs_a_workspace_stops_the_run_with_the_fix(provider):
    words = "anthropic-workspace-id is required when authenticating with an identity-linked API key"
    error = refused(provider, CLAUDE, 400, words, {"type": "invalid_request_error"})
    assert (type(error), "Set ANTHROPIC_WORKSPACE_ID" in str(error)) == (FatalError, True)


def test_a_mistyped_workspace_is_caught_before_any_call(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", '"wrkspc_01A" # mine')
    with pytest.raises(FatalError, match="ANTHROPIC_WORKSPACE_ID"):
        check_ready(CLAUDE)
