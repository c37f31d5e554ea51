import socket
import threading
import time
import traceback
from contextlib import suppress
from email.utils import formatdate

import pytest

from evals.providers.errors import FatalError, ProviderError, RejectedError, TransientError
from evals.providers.registry import provider_of, send
from tests.providers.calls import CLAUDE, GEMINI, GPT, every_hosted_model, request
from tests.support.fake_provider import Fail, Raw


def failure(provider, model, response):
    provider.respond = lambda seen: response
    with pytest.raises(ProviderError) as caught:
        send(request(model))
    assert len(provider.requests) == 1, "an SDK retried by itself"
    return caught.value


@every_hosted_model
@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        (Fail(401, "bad-key"), FatalError, "_API_KEY"),
        (Fail(403), FatalError, "_API_KEY"),
        (Fail(404, "unknown-model"), FatalError, "model's name"),
        (Fail(429, "quota"), FatalError, "quota is used up"),
        (Fail(402), FatalError, "quota is used up"),
        (Fail(400, "too-long"), ProviderError, "too long"),
        (Fail(400), RejectedError, "HTTP 400: Planted failure"),
        (Fail(408), TransientError, "HTTP 408"),
        (Fail(429), TransientError, "concurrency"),
        (Fail(500), TransientError, "HTTP 500"),
        (Fail(529), TransientError, "HTTP 529"),
        (Raw("Bad gateway", 502, "text/html"), TransientError, "HTTP 502: Bad gateway"),
        (Raw("[1]", 503), TransientError, "HTTP 503"),
        (Raw({"error": "busy"}, 503), TransientError, "HTTP 503: busy"),
        (Raw(b"\xff\xfe\xfd", 503), TransientError, ""),
        (Raw("<html>Sign in</html>", 200, "text/html"), TransientError, "_BASE_URL"),
        (Raw('{"cut": '), TransientError, "could not be read"),
        (Raw({}), TransientError, "could not be read"),
        (Raw("null"), TransientError, "could not be read"),
        (Raw(""), TransientError, "could not be read"),
    ],
)
def test_a_failure_is_sorted_by_what_to_do_about_it(provider, model, response, kind, words):
    error = failure(provider, model, response)
    assert type(error) is kind
    assert words in str(error)


@pytest.mark.parametrize(
    ("model", "status", "error", "kind"),
    [
        (CLAUDE, 400, {"message": "Your credit balance is too low"}, FatalError),
        (CLAUDE, 400, {"message": "You have reached your specified API usage limits"}, FatalError),
        (CLAUDE, 429, {"details": {"error_code": "contract_spend_limit_reached"}}, FatalError),
        (GPT, 429, {"code": "credit_balance_exhausted"}, FatalError),
        (GPT, 429, {"code": "project_spend_limit_exceeded"}, FatalError),
        (GPT, 429, {"message": "Request too large for gpt on tokens per min"}, ProviderError),
        (GEMINI, 429, {"message": "You exceeded your current quota"}, TransientError),
        (GEMINI, 400, {"status": "FAILED_PRECONDITION"}, FatalError),
    ],
)
def test_the_body_decides_where_the_status_is_ambiguous(provider, model, status, error, kind):
    assert type(failure(provider, model, Raw({"error": error}, status))) is kind


def test_rejections_with_one_cause_have_one_reason(provider):
    def reason(words):
        provider.requests.clear()
        return failure(provider, GPT, Raw({"error": {"message": words}}, 400)).reason

    key = provider.env["OPENAI_API_KEY"]
    first = reason(f"Unknown field 'store' for {key} (request id: req_01Ab at 12:00:01)")
    assert first == reason(f"Unknown field 'store' for {key} (request id: req_9zZ at 12:00:07)")
    assert first != reason(f"Unknown field 'tools' for {key} (request id: req_01Ab at 12:00:01)")
    assert key not in first


@pytest.mark.parametrize("code", ["content_filter", "content_policy_violation", "invalid_prompt"])
def test_a_prompt_against_policy_says_nothing_of_other_requests(provider, code):
    refusal = Raw({"error": {"code": code, "message": "No."}}, 400)
    assert type(failure(provider, GPT, refusal)) is ProviderError


@every_hosted_model
def test_a_rate_limit_says_how_long_to_wait(provider, model):
    error = failure(provider, model, Fail(429, retry_after=7))
    assert (error.rate_limited, error.retry_after) == (True, 7)


def test_retry_after_may_be_a_date(provider):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    error = failure(provider, GPT, Fail(503, retry_after=tomorrow))
    assert error.retry_after == pytest.approx(86_400, rel=0.01)
    assert not error.rate_limited


@pytest.mark.parametrize("nonsense", ["soon", "nan", "inf"])
def test_a_meaningless_retry_after_is_ignored(provider, nonsense):
    assert failure(provider, GPT, Fail(429, retry_after=nonsense)).retry_after is None


@every_hosted_model
def test_an_error_is_short_storable_and_free_of_keys(provider, model):
    echo = " ".join(provider.env.values()) + " \x00\ud800\x1b[2J\n"
    key = provider.env[provider_of(model).key_variable()]

    error = failure(provider, model, Raw({"error": {"message": f"{key} \x00 {echo * 50}"}}, 401))

    assert key not in "".join(traceback.format_exception(error))
    assert "[key]" in str(error)
    assert str(error).isprintable()
    assert len(str(error)) < 500


@every_hosted_model
def test_a_slow_reply_times_out(provider, model, monkeypatch):
    monkeypatch.setenv("SKILLEVAL_TIMEOUT_SECONDS", "0.05")
    provider.delay = 60
    with pytest.raises(TransientError, match="SKILLEVAL_TIMEOUT_SECONDS"):
        send(request(model))


@every_hosted_model
@pytest.mark.parametrize(
    "opening",
    [b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "],
    ids=["body", "headers"],
)
def test_a_reply_that_dribbles_times_out_too(provider, model, opening, monkeypatch):
    def dribble(listening):
        with listening.accept()[0] as client, suppress(ConnectionError):
            client.sendall(opening)
            for _ in range(1000):
                time.sleep(0.02)
                client.sendall(b" ")

    monkeypatch.setenv("SKILLEVAL_TIMEOUT_SECONDS", "0.5")
    with socket.create_server(("127.0.0.1", 0)) as listening:
        address = f"http://127.0.0.1:{listening.getsockname()[1]}"
        monkeypatch.setenv(provider_of(model).address_variable, address)
        threading.Thread(target=dribble, args=[listening], daemon=True).start()
        with pytest.raises(TransientError, match="SKILLEVAL_TIMEOUT_SECONDS"):
            send(request(model))


@every_hosted_model
def test_a_refused_connection_is_worth_retrying(provider, model, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        monkeypatch.setenv(provider_of(model).address_variable, address)
        with pytest.raises(TransientError, match="Could not reach"):
            send(request(model))
