import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from evals.providers.messages import Message, Reply, Usage
from evals.providers.registry import name_of, send
from tests.providers.calls import CLAUDE, GEMINI, GPT, Grades, Verdict, every_hosted_model, request
from tests.support.fake_provider import Raw, Say


@every_hosted_model
def test_the_model_gets_the_whole_conversation_and_no_temperature(provider, model):
    turns = [("user", "Hi"), ("assistant", "Hello"), ("user", "Привет")]
    messages = [Message(role=role, text=text) for role, text in turns]

    reply = send(request(model, messages=messages, max_tokens=30_000))

    [seen] = provider.requests
    assert f"{seen.provider}:{seen.model}" == model
    assert (seen.system, seen.messages, seen.schema) == ("Be brief.", turns, None)
    assert "30000" in json.dumps(seen.body)
    assert "temperature" not in json.dumps(seen.body)
    assert (reply.text, reply.stop) == ("ok", "finished")


@every_hosted_model
def test_reasoning_is_counted_but_is_not_the_answer(provider, model):
    provider.respond = lambda seen: Say(
        "apple", thinking="not pear", input_tokens=900, cached_tokens=600, output_tokens=50
    )
    usage = Usage(input_tokens=900, output_tokens=50, cache_read_tokens=600)
    assert send(request(model)) == Reply(
        text="apple", stop="finished", usage=usage, model=name_of(model)
    )


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("<think>Never pear.</think>\n\napple", "apple"),
        ("Never pear.\n</think>\n\napple", "apple"),
        ("<think>Never pe", ""),
        ("Write:\n<think>\nthis\n</think>\n", "Write:\n<think>\nthis\n</think>\n"),
    ],
)
def test_reasoning_that_a_server_leaves_in_the_text_is_not_the_answer(provider, sent, text):
    provider.respond = lambda seen: sent
    assert send(request(GPT)).text == text


@every_hosted_model
@pytest.mark.parametrize("stop", ["finished", "cut-off", "refused"])
@pytest.mark.parametrize("text", ["", "I will not"])
def test_an_empty_cut_off_or_refused_reply_is_still_a_reply(provider, model, stop, text):
    provider.respond = lambda seen: Say(text, stop=stop)
    usage = Usage(input_tokens=100, output_tokens=20)
    assert send(request(model)) == Reply(text=text, stop=stop, usage=usage, model=name_of(model))


@every_hosted_model
def test_a_reply_can_always_be_stored(provider, model):
    provider.respond = lambda seen: "a\x00b\ud800"
    assert send(request(model)).text == "a\ufffdb\ufffd"


@pytest.mark.parametrize(
    ("model", "body", "stop"),
    [
        (CLAUDE, {"content": [], "stop_reason": "end_turn"}, "broken"),
        (CLAUDE, {"content": [], "stop_reason": "end_turn", "usage": {}}, "broken"),
        (CLAUDE, {"content": [], "stop_reason": "model_context_window_exceeded"}, "cut-off"),
        (CLAUDE, {"content": [], "stop_reason": "schema_enforcement_failed"}, "broken"),
        (CLAUDE, {"content": [], "stop_reason": None}, "broken"),
        (GPT, {"choices": [{"message": {}}], "usage": {}}, "broken"),
        (GPT, {"choices": [{"message": {}, "finish_reason": "unheard-of"}]}, "broken"),
        (GEMINI, {"promptFeedback": {"blockReason": "SAFETY"}}, "refused"),
        (GEMINI, {"candidates": [{"finishReason": "RECITATION"}]}, "refused"),
        (GEMINI, {"candidates": [{"finishReason": "MALFORMED_RESPONSE"}]}, "broken"),
    ],
)
def test_a_sparse_reply_keeps_its_stop_reason_and_has_unknown_usage(provider, model, body, stop):
    provider.respond = lambda seen: Raw(body)
    assert send(request(model)) == Reply(text="", stop=stop, usage=None)


def test_gemini_is_not_paid_to_continue(provider):
    candidate = {
        "content": {"parts": [{"text": "so far"}]},
        "finishReason": "CONTINUATION",
        "continuationToken": "bW9yZQ==",
    }
    provider.respond = lambda seen: (
        Raw({"candidates": [candidate]}) if len(provider.requests) == 1 else "more"
    )
    reply = send(request(GEMINI))
    assert (reply.text, reply.stop, len(provider.requests)) == ("so far", "cut-off", 1)


def test_claude_caches_the_system_prompt_and_the_write_counts_as_input(provider):
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 700, "output_tokens": 1}
    provider.respond = lambda seen: Raw({"content": [], "stop_reason": "end_turn", "usage": usage})

    reply = send(request(CLAUDE))

    assert provider.requests[0].body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert reply.usage == Usage(input_tokens=705, output_tokens=1, cache_write_tokens=700)


@every_hosted_model
def test_a_schema_keeps_reasons_first_even_after_being_stored_sorted(provider, model):
    stored = json.loads(json.dumps(Verdict.model_json_schema(), sort_keys=True))

    send(request(model, reply_schema=stored))

    schema = provider.requests[0].schema
    assert list(schema["properties"]) == schema["required"] == ["rationale", "winner", "margin"]
    assert schema["properties"]["winner"]["enum"] == ["A", "B", "tie"]
    assert schema["additionalProperties"] is False


@every_hosted_model
def test_nested_objects_are_closed_and_bounds_go_only_where_allowed(provider, model):
    send(request(model, reply_schema=Grades.model_json_schema()))

    dimension = provider.requests[0].schema["properties"]["dimensions"]["items"]
    assert dimension["additionalProperties"] is False
    assert ("maximum" in dimension["properties"]["score"]) == (model != CLAUDE)


@every_hosted_model
def test_two_hundred_calls_can_be_in_flight(provider, model):
    everyone_arrived = threading.Barrier(200, timeout=60)

    def echo_once_all_are_here(seen):
        everyone_arrived.wait()
        return seen.messages[0][1]

    provider.respond = echo_once_all_are_here
    texts = [str(number) for number in range(200)]
    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(lambda text: send(request(model, text)).text, texts)) == texts
    assert provider.peak_in_flight == 200
