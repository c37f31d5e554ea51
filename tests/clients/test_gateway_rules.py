"""Whatever in the sandbox writes a request, the provider gets only a plain model call."""

import json

import pytest

from evals.clients.gateway.api import RefusedError
from evals.clients.gateway.messages_api import MessagesApi
from evals.clients.gateway.responses_api import ResponsesApi

ADDRESS = "https://other.example/x"
OWN = {"type": "function", "name": "own"}


def message(*blocks, headers=None, **fields):
    body = {"model": "m", "messages": [{"role": "user", "content": list(blocks) or "Hi"}]} | fields
    return MessagesApi().read("", json.dumps(body).encode(), headers or {}, "anthropic:m", 1000)


def response(*items, **fields):
    body = {"model": "m", "input": list(items) or "Hi"} | fields
    return ResponsesApi().read("", json.dumps(body).encode(), {}, "openai:m", 1000)


def said(*parts):
    return {"role": "user", "content": list(parts)}


def image(**source):
    return {"type": "image", "source": source}


def added(tool):
    return {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}}


@pytest.mark.parametrize(
    "sending",
    [
        lambda: message(mcp_servers=[{"url": ADDRESS}]),
        lambda: message(container="stored"),
        lambda: message(image(type="url", url=ADDRESS)),
        lambda: message({"type": "tool_result", "content": [image(type="file", file_id="1")]}),
        lambda: message({"type": "document", "source": {"type": "content", "content": []}}),
        lambda: message(system=[image(type="url", url=ADDRESS)]),
        lambda: message(added({"type": "web_fetch_20250910", "name": "web_fetch"})),
        lambda: message({"type": "of_a_later_release"}),
        lambda: message(messages="no list"),
        lambda: message(temperature=float("nan")),
        lambda: message(headers={"anthropic-beta": "a\r\n b"}),
        lambda: response(previous_response_id="1"),
        lambda: response(prompt={"id": "1"}),
        lambda: response({"id": "msg_1"}),
        lambda: response({"type": "reasoning", "id": "rs_1"}),
        lambda: response(said({"type": "input_image", "image_url": ADDRESS})),
        lambda: response({"type": "function_call_output", "output": [{"file_url": ADDRESS}]}),
    ],
)
def test_a_request_that_reaches_beyond_the_model_is_refused(sending):
    with pytest.raises(RefusedError):
        sending()


def test_tools_that_run_at_the_provider_are_taken_out_wherever_they_are_offered():
    search = {"type": "web_search_20250305", "name": "web_search"}
    sent = message(tools=[search, {"name": "own"}], tool_choice={"name": "web_search"}).body
    assert (sent["tools"], "tool_choice" in sent) == ([{"name": "own"}], False)

    tools = [{"type": "web_search"}, {"type": "tool_search"}, {"type": "mcp"}, OWN]
    offer = {"type": "additional_tools", "tools": [{"type": "namespace", "tools": tools}]}
    sent = response(offer, tools=tools).body
    assert sent["tools"] == sent["input"][0]["tools"][0]["tools"] == [OWN]


def test_nothing_is_passed_on_that_would_cost_more_than_is_booked():
    block = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
    edits = {"edits": [{"type": "compact_20260112"}]}
    sent = message(block, speed="fast", max_tokens=10**6, context_management=edits).body
    assert sent["max_tokens"] == 1000
    assert not any(word in json.dumps(sent) for word in ("ttl", "speed", "compact"))

    sent = response(service_tier="priority", reasoning={"mode": "pro"}, store=True).body
    assert (sent["max_output_tokens"], sent["reasoning"], sent["store"]) == (1000, {}, False)
    assert "service_tier" not in sent


def test_a_small_file_is_reserved_for_at_the_most_that_it_could_cost():
    assert message(image(type="base64", data="")).most_input_tokens > 30_000
    three = said(*[{"type": "input_file", "file_data": ""}] * 3)
    assert 10**6 < response(three).most_input_tokens < 1.01 * 10**6


def test_only_the_listed_headers_are_passed_on():
    headers = {
        "anthropic-beta": "a,context-1m-2025-08-07",
        "x-api-key": "mine",
        "anthropic-workspace-id": "other",
    }
    assert message(headers=headers).headers == {"anthropic-beta": "a"}


def test_a_tools_arguments_may_look_like_anything():
    use = {"type": "tool_use", "input": {"source": {"type": "url"}, "content": [{"type": "x"}]}}
    assert message(use).body["messages"][0]["content"] == [use]


def test_requests_are_the_same_apart_from_ids_and_timings_alone():
    def after(item_id, output):
        item = {"type": "function_call_output", "id": item_id, "output": output}
        return response(item, prompt_cache_key=item_id).fingerprint

    first = after("1", "Chunk ID: a1\nWall time: 0.1 seconds\nok")
    assert first == after("2", "Chunk ID: b2\nWall time: 0.25 seconds\nok")
    assert first != after("1", "Chunk ID: a1\nWall time: 0.1 seconds\nfailed")
