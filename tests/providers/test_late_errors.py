"""An upstream failure inside a 200 is never a finished reply."""

import pytest

from evals.providers.errors import TransientError
from evals.providers.messages import Relayed, Usage
from evals.providers.registry import relay, send
from tests.providers.calls import CLAUDE, COMPATIBLE, GEMINI, GPT, WRITE_FILE, request
from tests.support.fake_provider import Raw
from tests.support.streams import events_of, streamed

ERROR = {"error": {"code": 502, "message": "Upstream failed"}}
WORDS = {"role": "assistant", "content": "Half an ans"}
CHOICE = {"message": WORDS, "finish_reason": "stop"}
MESSAGE = {
    "type": "message",
    "content": [{"type": "text", "text": "Half"}],
    "stop_reason": "end_turn",
}
OUTPUT = {"type": "message", "content": [{"type": "output_text", "text": "Half"}]}
RESPONSE = {"status": "completed", "output": [OUTPUT]}
CANDIDATE = {"content": {"parts": [{"text": "Half"}]}, "finishReason": "STOP"}
COUNTS = {"usage": {"input_tokens": 9, "output_tokens": 4}}
CHAT_FAILURES = [
    {"choices": [CHOICE], **ERROR},
    {"choices": [CHOICE], "error": "Upstream failed"},
    {"choices": [CHOICE | ERROR]},
    {"choices": [CHOICE | {"message": WORDS | ERROR}]},
    {"choices": [CHOICE | {"finish_reason": "error"}]},
    {"choices": [CHOICE | {"native_finish_reason": "network_error"}]},
    {"choices": [CHOICE], "base_resp": {"status_code": 1013, "status_msg": "internal error"}},
]


@pytest.mark.parametrize(
    ("model", "body"),
    [
        *((COMPATIBLE, body) for body in CHAT_FAILURES),
        (CLAUDE, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        (CLAUDE, MESSAGE | ERROR),
        (GPT, RESPONSE | ERROR),
        (GPT, ERROR),
        (GEMINI, {"candidates": [CANDIDATE], **ERROR}),
        (GEMINI, ERROR),
    ],
)
def test_a_failure_that_cost_nothing_is_retried_as_one(services, model, body):
    services.respond = lambda seen: Raw(body)
    with pytest.raises(TransientError, match="HTTP 5"):
        send(request(model, tools=[WRITE_FILE]))


@pytest.mark.parametrize(
    ("model", "body"),
    [
        *(
            (COMPATIBLE, body | {"usage": {"prompt_tokens": 9, "completion_tokens": 4}})
            for body in CHAT_FAILURES
        ),
        (CLAUDE, MESSAGE | ERROR | COUNTS),
        (GPT, RESPONSE | ERROR | COUNTS),
    ],
)
def test_a_failure_that_was_paid_for_is_metered_and_broken(services, model, body):
    services.respond = lambda seen: Raw(body)
    reply = send(request(model, tools=[WRITE_FILE]))
    assert (reply.stop, reply.usage) == ("broken", Usage(input_tokens=9, output_tokens=4))


def test_an_empty_reply_to_a_prompt_that_nobody_read_is_broken(services):
    usage = {"prompt_tokens": 0, "completion_tokens": 0}
    body = {"choices": [CHOICE | {"message": {"content": ""}}], "usage": usage}
    services.respond = lambda seen: Raw(body)
    assert send(request(COMPATIBLE)).stop == "broken"


def test_an_empty_error_field_is_no_failure(services):
    body = {"choices": [CHOICE | {"error": None}], "error": None, "base_resp": {"status_code": 0}}
    services.respond = lambda seen: Raw(body)
    assert send(request(COMPATIBLE)).stop == "finished"


@pytest.mark.parametrize(("model", "body"), [(CLAUDE, MESSAGE), (GPT, RESPONSE)])
@pytest.mark.parametrize(("errors", "stop"), [(0, "finished"), (1, "broken")])
def test_a_clients_stream_with_an_error_is_broken_however_it_ends(
    provider, model, body, errors, stop
):
    *events, last = events_of(body | COUNTS | {"model": "dated-name"})
    provider.respond = lambda seen: streamed(
        [*events, *[{"type": "error", **ERROR}] * errors, last]
    )
    turns = [{"role": "user", "content": "Hello"}]
    sent = {"model": "m", "stream": True, "messages": turns, "input": turns}

    reply = relay(Relayed(sent, {}, request(model), "fingerprint", 100))

    assert (reply.stop, reply.model) == (stop, "" if errors else "dated-name")
