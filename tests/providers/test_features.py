"""Schemas, cache marks and the Responses API, and servers that lack them."""

import json

import pytest

from evals.providers.errors import FatalError, RejectedError
from evals.providers.messages import Message, ToolResult
from evals.providers.registry import send
from tests.providers.calls import CLAUDE, COMPATIBLE, GPT, WRITE_FILE, Verdict, request
from tests.support.fake_provider import Fail, Raw, Say

VERDICT = '{"rationale": "Clearer.", "winner": "A", "margin": 1}'
CALL = Say("", tool_calls=[("write_file", {})])
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}
ROUTED_CLAUDE = "openrouter:anthropic/claude-sonnet-4.6"


def judging(model):
    return request(model, reply_schema=Verdict.model_json_schema())


def refusing(part, error, status=400, otherwise=VERDICT):
    refusal = Raw({"error": error}, status)
    return lambda seen: refusal if part in seen.target + json.dumps(seen.body) else otherwise


def next_turn(first, reply):
    [call] = reply.tool_calls
    results = [ToolResult(call_id=call.id, name=call.name, text="Saved")]
    turns = (
        *first.messages,
        reply.as_message(),
        Message(role="user", text="", tool_results=results),
    )
    return first.model_copy(update={"messages": turns})


def apis(provider):
    return [seen.target.partition("?")[0].rpartition("/")[2] for seen in provider.requests]


@pytest.mark.parametrize(
    ("model", "part", "error", "refusals"),
    [
        (COMPATIBLE, "json_schema", {"message": "This response_format type is unavailable now"}, 1),
        (
            COMPATIBLE,
            "response_format",
            {"message": "Invalid input", "param": "response_format"},
            2,
        ),
        (GPT, "json_schema", {"message": "'json_schema' is not supported with this model."}, 1),
        (CLAUDE, "json_schema", {"message": "output_config.format: Extra inputs are not..."}, 1),
    ],
)
def test_a_server_without_schemas_can_judge_and_is_not_asked_twice(
    services, model, part, error, refusals
):
    services.respond = refusing(part, error)

    replies = [send(judging(model)).text for _ in range(2)]

    assert replies == [VERDICT] * 2
    told = ['"winner"' in seen.system for seen in services.requests[refusals:]]
    assert told == [True, True]


@pytest.mark.parametrize(("first_reply", "is_told"), [("A is better.", True), (VERDICT, False)])
def test_a_server_that_ignores_the_schema_is_shown_it_next_time(services, first_reply, is_told):
    services.respond = lambda seen: first_reply
    send(judging(COMPATIBLE))
    send(judging(COMPATIBLE))
    assert ['"winner"' in seen.system for seen in services.requests] == [False, is_told]


def test_the_schema_is_kept_if_doing_without_it_did_not_help(services):
    services.respond = refusing("model", {"message": "Bad response_format, or something else"})
    with pytest.raises(RejectedError):
        send(judging(COMPATIBLE))
    services.respond = lambda seen: VERDICT
    send(judging(COMPATIBLE))
    assert services.requests[-1].schema


@pytest.mark.parametrize(
    ("model", "mark"),
    [
        ("openai:gpt-5.6-sol", BREAKPOINT),
        ("openai:gpt-6-luna", BREAKPOINT),
        ("azure:gpt-6.1-terra", BREAKPOINT),
        (ROUTED_CLAUDE, CACHE_CONTROL),
        ("openai:gpt-5.5", None),
        ("azure:gpt-35-turbo", None),
        ("openrouter:qwen/qwen3", None),
        ("compatible:gpt-6-luna", None),
    ],
)
def test_the_skill_is_marked_for_the_models_that_cache_only_up_to_a_mark(services, model, mark):
    send(request(model))
    marked = [{"type": "text", "text": "Be brief."} | mark] if mark else "Be brief."
    assert services.requests[0].body["messages"][0]["content"] == marked


def test_the_skill_is_marked_when_openai_has_tools_too(provider):
    send(request(GPT, tools=[WRITE_FILE]))
    body = provider.requests[0].body
    assert body["input"][0]["content"] == [{"type": "input_text", "text": "Be brief."} | BREAKPOINT]
    assert "instructions" not in body


def test_claude_through_openrouter_caches_a_growing_conversation(services):
    services.respond = lambda seen: CALL
    first = request(ROUTED_CLAUDE, tools=[WRITE_FILE])
    send(next_turn(first, send(first)))
    turns = services.requests[1].body["messages"]
    assert ["cache_control" in json.dumps(turn) for turn in turns] == [True, False, False, True]


@pytest.mark.parametrize("tools", [[], [WRITE_FILE]])
def test_a_refused_breakpoint_costs_only_the_cache(provider, tools):
    error = {"message": "prompt_cache_breakpoint is not supported on this model"}
    provider.respond = refusing("prompt_cache_breakpoint", error, otherwise="ok")
    assert send(request(GPT, tools=tools)).text == "ok"
    assert provider.requests[-1].system == "Be brief."


def test_claudes_last_block_is_marked_where_the_server_cannot_do_it(provider):
    refusal = Raw({"message": "cache_control: Extra inputs are not permitted"}, 400)
    provider.respond = lambda seen: refusal if "cache_control" in seen.body else "ok"
    send(request(CLAUDE, tools=[WRITE_FILE]))
    [turn] = provider.requests[-1].body["messages"]
    assert turn["content"] == [{"type": "text", "text": "Hello"} | CACHE_CONTROL]


@pytest.mark.parametrize(
    ("version", "target"),
    [("", "/openai/v1/responses"), ("2025-04-01", "/openai/responses?api-version=2025-04-01")],
)
def test_azures_tools_go_through_responses(services, monkeypatch, version, target):
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    services.respond = lambda seen: CALL
    first = request("azure:mine", tools=[WRITE_FILE])
    send(next_turn(first, send(first)))
    assert [(s.target.endswith(target), s.model) for s in services.requests] == [(True, "mine")] * 2


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (404, "Resource not found"),
        (400, "Responses API is enabled only for api-version 2025-03-01-preview and later"),
    ],
)
def test_a_deployment_without_responses_keeps_its_tools(services, status, words):
    services.respond = refusing("/responses", {"message": words}, status, otherwise=CALL)
    first = request("azure:mine", tools=[WRITE_FILE])
    send(next_turn(first, send(first)))
    assert apis(services) == ["responses", "completions", "completions"]


def test_a_conversation_stored_from_chat_completions_goes_on_there(services):
    services.respond = lambda seen: CALL
    stored = send(request(COMPATIBLE, tools=[WRITE_FILE]))
    send(next_turn(request("azure:mine", tools=[WRITE_FILE]), stored))
    assert apis(services) == ["completions", "completions"]


def test_an_unknown_model_is_still_unknown_with_tools(provider):
    provider.respond = lambda seen: Fail(404, "unknown-model")
    with pytest.raises(FatalError, match="model's name"):
        send(request(GPT, tools=[WRITE_FILE]))
