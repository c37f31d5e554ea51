import subprocess
import sys

import pytest

from evals.providers import registry
from evals.providers.errors import FatalError
from evals.providers.registry import DEMO_MODEL, check_ready, prepare, provider_of, qualified, send
from tests.providers.calls import CLAUDE, GEMINI, GPT, HOSTED, every_hosted_model, request
from tests.support.fake_provider import FakeProvider


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("claude-sonnet-4-6", "anthropic:claude-sonnet-4-6"),
        ("gpt-6.1-terra", "openai:gpt-6.1-terra"),
        ("o3", "openai:o3"),
        ("o4-mini", "openai:o4-mini"),
        (" gemini-3.5-flash ", "gemini:gemini-3.5-flash"),
        ("openai:llama3:8b", "openai:llama3:8b"),
        ("openai:claude-haiku-4-5", "openai:claude-haiku-4-5"),
    ],
)
def test_a_model_finds_its_provider(written, meant):
    assert qualified(written) == meant


@pytest.mark.parametrize("written", ["", "llama3", "opus", "acme:gpt-6", "openai:", "gpt-\x00"])
def test_an_unclear_model_is_told_how_to_be_written(written):
    with pytest.raises(FatalError, match="provider:model"):
        qualified(written)


@every_hosted_model
def test_a_missing_key_names_its_variable(provider, model, monkeypatch):
    variable = provider_of(model).key_variable()
    monkeypatch.setenv(variable, " ")
    assert not provider_of(model).has_key()
    with pytest.raises(FatalError, match=variable):
        check_ready(model)
    with pytest.raises(FatalError, match=variable):
        send(request(model))


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_API_KEY", "“pasted-in-quotes”"),
        ("OPENAI_API_KEY", "two\nlines"),
        ("OPENAI_BASE_URL", "127.0.0.1:8000"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:port"),
        ("SKILLEVAL_TIMEOUT_SECONDS", "soon"),
        ("SKILLEVAL_TIMEOUT_SECONDS", "0"),
    ],
)
def test_a_bad_setting_is_named_before_any_call(provider, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(FatalError, match=variable):
        check_ready(GPT)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda module: None)
    with pytest.raises(FatalError, match=r"\[local\]"):
        check_ready(DEMO_MODEL)


@every_hosted_model
def test_a_changed_key_or_address_takes_effect(provider, model, monkeypatch):
    send(request(model))
    row = provider_of(model)
    with FakeProvider() as other:
        monkeypatch.setenv(row.address_variable, other.env[row.address_variable])
        monkeypatch.setenv(row.key_variable(), "another-dummy-key\n")
        send(request(model))
    assert len(provider.requests) == 1
    assert "another-dummy-key" in str(other.requests[0].headers)


@pytest.mark.parametrize(
    ("model", "usual", "other", "header"),
    [
        (CLAUDE, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "authorization"),
        (GEMINI, "GEMINI_API_KEY", "GOOGLE_API_KEY", "x-goog-api-key"),
    ],
)
def test_an_sdks_other_key_variable_works(provider, monkeypatch, model, usual, other, header):
    monkeypatch.delenv(usual)
    monkeypatch.setenv(other, "other-dummy-key")
    send(request(model))
    assert provider.requests[0].headers[header].endswith("other-dummy-key")


@every_hosted_model
def test_preparing_spends_nothing(provider, model):
    prepare(model)
    assert provider.requests == []


def test_checking_readiness_loads_no_sdk(provider):
    script = f"""
import sys
from evals.providers import prices, registry, retry
for model in {HOSTED!r}:
    registry.check_ready(model)
print(*{{"anthropic", "openai", "google.genai", "genai_prices", "ctranslate2"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
