"""The counts and replies here are those of Ollama 0.24 with a context of 512 tokens."""

import json

import pytest

from evals.providers.errors import ProviderError
from evals.providers.registry import send
from tests.providers.calls import request
from tests.support.fake_provider import Raw, Say

FITS = Raw({"done": True, "done_reason": "length", "prompt_eval_count": 322})
TOO_LONG = Raw({"error": "the input length exceeds the context length"}, 400)
SKILL = "the cat sat " * 100


@pytest.fixture
def ollama(services):
    def serve(input_tokens, output_tokens=2, context=512, unshortened=FITS):
        def chat(body):
            assert json.loads(body)["truncate"] is False
            return unshortened

        loaded = Raw({"models": [{"name": "smol:latest", "context_length": context}]})
        services.routes = {"/api/ps": lambda body: loaded, "/api/chat": chat}
        services.respond = lambda seen: Say(
            "ok", input_tokens=input_tokens, output_tokens=output_tokens
        )

    return serve


@pytest.mark.parametrize(
    "server",
    [
        {"input_tokens": 512},
        {"input_tokens": 503, "unshortened": TOO_LONG},
        {"input_tokens": 501, "output_tokens": 100},
    ],
    ids=["start dropped", "a turn dropped", "start dropped while writing"],
)
def test_a_reply_to_part_of_the_prompt_is_not_used(ollama, server):
    ollama(**server)
    with pytest.raises(ProviderError, match=r"512 tokens.*OLLAMA_CONTEXT_LENGTH") as caught:
        send(request("ollama:smol", system=SKILL))
    assert type(caught.value) is ProviderError


@pytest.mark.parametrize("counted", [322, 3], ids=["all", "only the uncached"])
def test_a_prompt_that_fits_raises_no_alarm_however_it_is_counted(ollama, counted):
    ollama(counted)
    assert send(request("ollama:smol", system=SKILL)).text == "ok"


@pytest.mark.parametrize(("name", "context"), [("smol", 32_768), ("gpt-oss:120b-cloud", 512)])
def test_no_second_call_is_made_where_the_prompt_must_fit(ollama, name, context):
    ollama(322, context=context, unshortened=TOO_LONG)
    assert send(request(f"ollama:{name}", system=SKILL)).text == "ok"


def test_behind_a_proxy_fewer_tokens_than_words_give_it_away(services):
    services.respond = lambda seen: Say("ok", input_tokens=258)
    with pytest.raises(ProviderError, match="OLLAMA_CONTEXT_LENGTH"):
        send(request("ollama:smol", system=SKILL))
