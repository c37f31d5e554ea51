"""The gateway keeps a waiting client alive, and the adapters read what a provider streams."""

import json
import socket

import pytest

from evals.clients.gateway import server
from evals.clients.table import CLIENTS
from evals.providers.errors import FatalError, TransientError
from evals.providers.registry import relay
from tests.support.clients import MODELS
from tests.support.fake_provider import Fail, Say
from tests.support.protocols import protocol_at
from tests.support.streams import events_of, streamed

each_client = pytest.mark.parametrize("name", CLIENTS)
PROVIDERS = {"claude-code": "anthropic", "codex": "openai"}
APIS = {name: CLIENTS[name].apis[provider] for name, provider in PROVIDERS.items()}


def body_for(name, **fields):
    conversation = {APIS[name].conversation_field: [{"role": "user", "content": "Hi"}]}
    return json.dumps({"model": MODELS[name], "stream": True} | conversation | fields).encode()


def relayed(name, **fields):
    model = f"{PROVIDERS[name]}:{MODELS[name]}"
    return relay(APIS[name].read("", body_for(name, **fields), {}, model, 100))


def events_for(seen):
    return events_of(protocol_at(seen.target.partition("?")[0]).say(Say("Hello"), seen).body)


@each_client
@pytest.mark.parametrize("stream", [True, False])
def test_a_reply_is_metered_and_kept_whole_without_the_key(provider, name, stream):
    key = provider.env[f"{PROVIDERS[name].upper()}_API_KEY"]
    provider.respond = lambda seen: Say(f"Hello {key}", cached_tokens=60)
    reply = relayed(name, stream=stream)
    assert (reply.text, reply.stop, key in reply.echo) == ("Hello [key]", "finished", False)
    assert (reply.usage.input_tokens, reply.usage.cache_read_tokens) == (100, 60)
    assert (reply.usage.output_tokens, reply.echo.startswith("event: ")) == (20, stream)


@each_client
def test_a_stream_that_breaks_off_is_no_answer_and_its_cost_is_unknown(provider, name):
    provider.respond = lambda seen: streamed(events_for(seen)[:-1])
    reply = relayed(name)
    assert (reply.stop, reply.usage) == ("broken", None)


@each_client
def test_an_error_at_the_start_of_a_stream_is_tried_again(provider, name):
    error = {"type": "error", "error": {"type": "overloaded_error", "code": "server_error"}}
    provider.respond = lambda seen: streamed([events_for(seen)[0], error])
    with pytest.raises(TransientError, match="HTTP 5"):
        relayed(name)


@each_client
def test_a_bad_key_stops_the_run_and_is_not_quoted(provider, name):
    provider.respond = lambda seen: Fail(401, "bad-key")
    with pytest.raises(FatalError) as raised:
        relayed(name)
    assert "dummy" not in str(raised.value)


def test_a_client_gets_signs_of_life_until_its_reply_is_ready(monkeypatch):
    monkeypatch.setattr(server, "SECONDS_BETWEEN_SIGNS_OF_LIFE", 0.01)
    gateway = server.Gateway(APIS["claude-code"], "anthropic:claude-sonnet-4-6", 100)
    body = body_for("claude-code")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        inside = socket.create_connection(listener.getsockname(), timeout=60)
        gateway.take(listener.accept()[0])
    with inside, inside.makefile() as lines:
        inside.sendall(
            b"POST /v1/messages HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body) + body
        )
        assert "event: ping\n" in lines
        gateway.arrivals.get().reply.set_result("the reply")
        assert lines.read().endswith("the reply")
