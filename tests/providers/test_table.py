import json

import pytest

from evals.providers.errors import FatalError, ProviderError, TransientError
from evals.providers.messages import Usage
from evals.providers.prices import cost
from evals.providers.registry import PROVIDERS, check_ready, send
from tests.providers.calls import GPT, ROWS, WRITE_FILE, Verdict, request
from tests.support.fake_provider import Fail, Raw, Say

every_row = pytest.mark.parametrize("row", ROWS)
OPENAIS_OWN = {
    "OPENAI_ADMIN_KEY": "private-admin-key",
    "OPENAI_ORG_ID": "private-organisation",
    "OPENAI_PROJECT_ID": "private-project",
    "OPENAI_CUSTOM_HEADERS": "X-Team: private-team\nAuthorization: private\napi-key: private",
}


@pytest.fixture(autouse=True)
def _every_row_is_set_up(services, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2025-04-01-preview")


@every_row
def test_a_service_gets_only_the_fields_that_it_knows(provider, row):
    reply = send(request(f"{row}:maker/model:8b"))

    [seen] = provider.requests
    limit = "max_completion_tokens" if row in {"azure", "groq"} else "max_tokens"
    assert set(seen.body) == {"model", "messages", limit}
    assert (seen.model, seen.body[limit]) == ("maker/model:8b", 64)
    assert (reply.text, reply.usage) == ("ok", Usage(input_tokens=100, output_tokens=20))


@pytest.mark.parametrize("row", [row for row in ROWS if row != "azure"])
def test_tools_go_through_chat_completions(provider, row):
    provider.respond = lambda seen: Say("", tool_calls=[("write_file", {})])
    assert send(request(f"{row}:m", tools=[WRITE_FILE])).tool_calls[0].name == "write_file"
    assert "/chat/completions" in provider.requests[0].target


@every_row
def test_a_schema_is_enforced_or_else_told(provider, row):
    send(request(f"{row}:m", reply_schema=Verdict.model_json_schema()))

    [seen] = provider.requests
    is_told = row in {"groq", "deepseek", "opencode"}
    assert seen.body["response_format"]["type"] == ("json_object" if is_told else "json_schema")
    assert ("JSON" in seen.system and '"winner"' in seen.system) == is_told
    assert seen.is_judge


@every_row
def test_a_service_gets_its_own_key_and_nobody_elses_settings(provider, monkeypatch, row):
    for name, value in (OPENAIS_OWN | {"AZURE_OPENAI_AD_TOKEN": "private-token"}).items():
        monkeypatch.setenv(name, value)

    send(request(f"{row}:m"))

    headers = json.dumps(provider.requests[0].headers)
    assert "private" not in headers
    assert headers.count("dummy-") == headers.count(f"dummy-{row}-key") == 1


def test_openai_still_gets_its_own_settings(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "acme")
    send(request(GPT))
    assert provider.requests[0].headers["openai-organization"] == "acme"


@every_row
def test_a_missing_key_is_never_borrowed(provider, monkeypatch, row):
    variable = PROVIDERS[row].key_variable()
    monkeypatch.delenv(variable)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "dummy-admin-key")
    provider.respond = lambda seen: Fail(401)

    with pytest.raises(FatalError, match=variable):
        send(request(f"{row}:m"))

    assert len(provider.requests) == (row in {"ollama", "compatible"})
    assert not any("dummy" in json.dumps(seen.headers) for seen in provider.requests)


@every_row
def test_an_echoed_key_is_hidden(provider, row):
    provider.respond = lambda seen: Fail(401, "bad-key")
    with pytest.raises(FatalError, match=r"provided: \[key\]"):
        send(request(f"{row}:m"))


@pytest.mark.parametrize("row", ["azure", "compatible"])
def test_a_missing_address_names_its_variable(monkeypatch, row):
    variable = PROVIDERS[row].address_variable
    monkeypatch.delenv(variable)
    with pytest.raises(FatalError, match=variable):
        check_ready(f"{row}:m")


@pytest.mark.parametrize(
    ("written", "used"),
    [
        ("", "http://localhost:11434/v1"),
        ("http://127.0.0.1:9/", "http://127.0.0.1:9/v1"),
        ("http://127.0.0.1:9/proxy", "http://127.0.0.1:9/proxy"),
    ],
)
def test_an_address_without_a_path_gets_the_usual_one(monkeypatch, written, used):
    monkeypatch.setenv("OLLAMA_BASE_URL", written)
    assert PROVIDERS["ollama"].connection().address == used


@pytest.mark.parametrize("ending", ["/", "/openai/v1/"])
@pytest.mark.parametrize(
    ("version", "target"),
    [
        ("", "/openai/v1/chat/completions"),
        ("2024-10-21", "/openai/deployments/mine/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azures_version_chooses_its_api(provider, monkeypatch, ending, version, target):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", provider.address + ending)
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    send(request("azure:mine"))
    assert provider.requests[0].target == f"/{provider.address.rpartition('/')[2]}{target}"


def test_thinking_chunks_are_not_the_answer(provider):
    content = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "apple"}]
    choice = {"message": {"content": content}, "finish_reason": "model_length"}
    provider.respond = lambda seen: Raw({"choices": [choice]})
    reply = send(request("mistral:m"))
    assert (reply.text, reply.stop) == ("apple", "cut-off")


@pytest.mark.parametrize(
    ("code", "kind"), [(402, FatalError), (429, TransientError), ("unheard-of", TransientError)]
)
def test_an_error_inside_a_200_is_still_an_error(provider, code, kind):
    provider.respond = lambda seen: Raw({"error": {"code": code, "message": "Upstream said no"}})
    with pytest.raises(kind, match="Upstream said no"):
        send(request("openrouter:m"))


@pytest.mark.parametrize(
    "words",
    [
        "request (6018 tokens) exceeds the available context size (2048 tokens)",
        "This model's maximum context length is 4096 tokens",
    ],
)
def test_a_prompt_too_long_for_a_server_gets_advice(provider, words):
    provider.respond = lambda seen: Raw({"error": {"code": 400, "message": words}}, 400)
    with pytest.raises(ProviderError, match="shorten the task"):
        send(request("compatible:m"))


def test_default_models_have_a_price_unless_the_service_has_no_list():
    usage = Usage(input_tokens=1000, output_tokens=100)
    costs = {
        name: cost(f"{name}:{row.default_model}", usage)
        for name, row in PROVIDERS.items()
        if row.default_model
    }
    assert set(PROVIDERS) - set(costs) == {"azure", "compatible", "local"}
    assert (costs.pop("ollama"), costs.pop("opencode")) == (0, None)
    assert all(costs.values())
    assert cost("compatible:gpt-6.1-terra", usage) is None
