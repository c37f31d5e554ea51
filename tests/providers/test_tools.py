import json

import pytest

from evals.providers.errors import TransientError
from evals.providers.messages import Message, Reply, ToolCall, ToolResult, Usage
from evals.providers.registry import send
from tests.providers.calls import (
    CLAUDE,
    COMPATIBLE,
    GEMINI,
    GPT,
    HOSTED,
    WRITE_FILE,
    Verdict,
    request,
)
from tests.support.fake_provider import Fail, Raw, Say
from tests.support.protocols import SIGNATURE, Anthropic, Gemini, Responses

every_protocol = pytest.mark.parametrize("model", [*HOSTED, COMPATIBLE])

ARGUMENTS = {"file_path": "a", "content": "Привет\x00", "append_to": None}
TWO_CALLS = [("write_file", ARGUMENTS), ("write_file", {})]


@pytest.fixture(autouse=True)
def _compatible_server(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_COMPATIBLE_BASE_URL", provider.address)


def with_tools(model, *later_turns, **fields):
    messages = [Message(role="user", text="Write it"), *later_turns]
    return request(model, messages=messages, tools=[WRITE_FILE], **fields)


def results_for(turn, text=""):
    results = [
        ToolResult(call_id=call.id, name=call.name, text=f"result {n}", is_error=n > 0)
        for n, call in enumerate(turn.tool_calls)
    ]
    return Message(role="user", text=text, tool_results=results)


def loop(provider, model, first):
    """Both replies. The first is stored and read back before it is answered."""
    provider.respond = lambda seen: "Done" if seen.turn else first
    reply = Reply.model_validate_json(send(with_tools(model)).model_dump_json())
    return reply, send(with_tools(model, reply.as_message(), results_for(reply)))


@every_protocol
@pytest.mark.parametrize("text", ["", "On it"])
def test_a_model_calls_tools_and_reads_their_results(provider, model, text):
    first, last = loop(provider, model, Say(text, tool_calls=TWO_CALLS, cached_tokens=60))

    assert (first.text, first.stop) == (text, "finished")
    assert first.usage == Usage(input_tokens=100, output_tokens=20, cache_read_tokens=60)
    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == TWO_CALLS
    assert len({call.id for call in first.tool_calls}) == 2
    assert (last.text, last.stop, last.tool_calls) == ("Done", "finished", ())
    seen = provider.requests[1]
    assert (seen.system, seen.tools, seen.turn) == ("Be brief.", ["write_file"], 1)
    assert seen.messages == [("user", "Write it"), ("assistant", text), ("user", "")]
    assert seen.tool_results == ["result 0", "result 1"]
    assert WRITE_FILE.description in seen.text
    assert "result 1" in seen.text
    assert WRITE_FILE.parameters in seen.declarations[0].values()
    assert '"text": ""' not in json.dumps(seen.body)


@pytest.mark.parametrize(
    ("model", "protocol", "written", "sent_back"),
    [
        (CLAUDE, Anthropic(), lambda b: b["content"], lambda b: b["messages"][1]["content"]),
        (GPT, Responses(), lambda b: b["output"], lambda b: b["input"][2:-2]),
        (GEMINI, Gemini(), lambda b: b["candidates"][0]["content"], lambda b: b["contents"][1]),
    ],
)
def test_signed_reasoning_goes_back_unchanged(provider, model, protocol, written, sent_back):
    say = Say("On it", thinking="Hmm", tool_calls=TWO_CALLS)

    loop(provider, model, say)

    first, second = provider.requests
    assert sent_back(second.body) == written(protocol.say(say, first).body)
    assert SIGNATURE in json.dumps(second.body)


@every_protocol
def test_a_turn_without_an_echo_is_written_out(provider, model):
    call = ToolCall(id="one", name="write_file", arguments='{"file_path": "notes.txt"}')
    turn = Message(role="assistant", text="", tool_calls=[call])

    send(with_tools(model, turn, results_for(turn, "Go on")))

    [seen] = provider.requests
    assert (seen.messages[1:], seen.tool_results) == (
        [("assistant", ""), ("user", "Go on")],
        ["result 0"],
    )
    assert "notes.txt" in json.dumps(seen.body)


@every_protocol
@pytest.mark.parametrize("stop", ["cut-off", "refused"])
@pytest.mark.parametrize("text", ["", "I was"])
def test_a_call_does_not_make_a_reply_finished(provider, model, stop, text):
    provider.respond = lambda seen: Say(text, stop=stop, tool_calls=TWO_CALLS)
    reply = send(with_tools(model))
    assert (reply.text, reply.stop) == (text, stop)


@every_protocol
def test_a_lone_surrogate_does_not_end_the_loop(provider, model):
    say = Say("a\ud800", tool_calls=[("write_file", {"content": "\ud800"})])
    first, last = loop(provider, model, say)
    assert (first.text, last.text) == ("a\ufffd", "Done")


@every_protocol
def test_tools_and_a_schema_go_together(provider, model):
    send(with_tools(model, reply_schema=Verdict.model_json_schema()))
    assert provider.requests[0].is_judge


@pytest.mark.parametrize("model", [GPT, COMPATIBLE])
def test_invalid_arguments_arrive_as_written(provider, model):
    first, _ = loop(provider, model, Say("", tool_calls=[("write_file", '{"file_path": ')]))
    assert first.tool_calls[0].arguments == '{"file_path": '


def test_invalid_arguments_are_not_sent_back_to_a_server_that_would_fail_on_them(provider):
    loop(provider, COMPATIBLE, Say("", tool_calls=[("a", '{"x": '), ("b", '{"x":1}')]))
    calls = provider.requests[1].body["messages"][2]["tool_calls"]
    assert [call["function"]["arguments"] for call in calls] == ["{}", '{"x":1}']


@pytest.mark.parametrize("given", [{}, {"id": "from-gemini"}])
def test_gemini_gets_back_only_the_ids_that_it_gave(provider, given):
    content = {"parts": [{"functionCall": {"name": "write_file", **given}}]}

    loop(provider, GEMINI, Raw({"candidates": [{"content": content, "finishReason": "STOP"}]}))

    [part] = provider.requests[1].body["contents"][2]["parts"]
    expected = {"name": "write_file", "response": {"output": "result 0"}, **given}
    assert part == {"functionResponse": expected}


def test_chat_reasoning_goes_back_and_empty_fields_do_not(provider):
    loop(provider, COMPATIBLE, Say("", thinking="Hmm", tool_calls=TWO_CALLS))

    turn, *results = provider.requests[1].body["messages"][2:]
    assert set(turn) == {"role", "content", "reasoning_content", "tool_calls"}
    assert turn["reasoning_content"] == "Hmm"
    assert [call["id"] for call in turn["tool_calls"]] == [r["tool_call_id"] for r in results]


def test_a_loosely_written_call_is_understood(provider):
    call = {"function": {"name": "write_file", "arguments": {"file_path": "a"}}}
    choice = {"message": {"tool_calls": [call]}, "finish_reason": "stop"}

    first, _ = loop(provider, COMPATIBLE, Raw({"choices": [choice]}))

    assert json.loads(first.tool_calls[0].arguments) == {"file_path": "a"}
    turn, result = provider.requests[1].body["messages"][2:]
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"] != ""


def test_claude_caches_the_conversation_only_where_it_will_grow(provider):
    send(request(CLAUDE))
    send(with_tools(CLAUDE))
    marks = [seen.body.get("cache_control") for seen in provider.requests]
    assert marks == [None, {"type": "ephemeral"}]


def test_openai_is_asked_to_keep_nothing(provider):
    send(with_tools(GPT))
    assert provider.requests[0].body["store"] is False


def test_openai_calls_share_a_cache_key_if_they_share_a_system_prompt(provider):
    for each in (request(GPT), with_tools(GPT), request(GPT, system="Be kind.")):
        send(each)
    plain, tools, other = (seen.body["prompt_cache_key"] for seen in provider.requests)
    assert plain == tools != other


def test_commentary_is_no_part_of_a_final_answer(provider):
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": phase}]}
        for phase in ("commentary", "final_answer")
    ]
    provider.respond = lambda seen: Raw({"status": "completed", "output": output})
    assert send(with_tools(GPT)).text == "final_answer"


@pytest.mark.parametrize(
    "response",
    [
        Fail(500),
        Raw({}),
        Raw("<html>Sign in</html>", 200, "text/html"),
        Raw({"status": "failed", "output": [], "error": {"code": "server_error", "message": "x"}}),
    ],
)
def test_a_response_that_failed_is_worth_retrying(provider, response):
    provider.respond = lambda seen: response
    with pytest.raises(TransientError):
        send(with_tools(GPT))
