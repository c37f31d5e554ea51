import json

import pytest

from evals.providers.errors import FatalError, RejectedError
from evals.providers.registry import send
from tests.providers.calls import CLAUDE, COMPATIBLE, GEMINI, GPT, WRITE_FILE, request
from tests.support.fake_provider import Raw


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        (CLAUDE, "low", {"output_config": {"effort": "low"}}),
        (CLAUDE, "none", {"thinking": {"type": "disabled"}, "output_config": None}),
        (GPT, "xhigh", {"reasoning_effort": "xhigh"}),
        (COMPATIBLE, "none", {"reasoning_effort": "none"}),
        ("deepseek:m", "max", {"reasoning_effort": "max"}),
        ("deepseek:m", "none", {"thinking": {"type": "disabled"}, "reasoning_effort": None}),
        ("openrouter:m", "low", {"reasoning": {"effort": "low"}, "reasoning_effort": None}),
    ],
)
def test_effort_is_sent_in_the_providers_own_form(services, model, effort, sent):
    send(request(model, effort=effort))
    assert {name: services.requests[0].body.get(name) for name in sent} == sent


@pytest.mark.parametrize(("effort", "sent"), [("low", "LOW"), ("none", 0)])
def test_gemini_gets_a_level_or_no_budget(provider, effort, sent):
    send(request(GEMINI, effort=effort))
    config = provider.requests[0].body["generationConfig"]["thinkingConfig"]
    assert list(config.values()) == [sent]


def test_effort_goes_with_openais_tools(provider):
    send(request(GPT, effort="low", tools=[WRITE_FILE]))
    assert provider.requests[0].body["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize("model", [CLAUDE, GPT, GEMINI])
def test_without_an_effort_the_model_chooses(provider, model):
    send(request(model))
    body = json.dumps(provider.requests[0].body)
    assert "effort" not in body and "thinking" not in body


@pytest.mark.parametrize(
    ("model", "effort"), [(CLAUDE, "minimal"), (GEMINI, "max"), ("local:m", "low")]
)
def test_an_effort_that_an_api_lacks_is_never_swapped_for_another(provider, model, effort):
    with pytest.raises(FatalError, match=f"no reasoning effort '{effort}'"):
        send(request(model, effort=effort))
    assert not provider.requests


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (CLAUDE, "This model does not support the effort parameter."),
        (CLAUDE, '"thinking.type.disabled" is not supported for this model.'),
        (GPT, "Unsupported parameter: 'reasoning_effort' is not supported with this model."),
        (GEMINI, "Thinking level is not supported for this model."),
        (GEMINI, "Budget 0 is invalid. This model only works in thinking mode."),
        ("ollama:m", '"m" does not support thinking'),
    ],
)
def test_a_refused_effort_stops_the_run_with_the_fix(services, model, words):
    services.respond = lambda seen: Raw({"error": {"message": words}}, 400)
    with pytest.raises(FatalError, match="leave the effort unset"):
        send(request(model, effort="low"))


def test_a_fault_in_a_thinking_block_is_not_blamed_on_the_effort(provider):
    words = "messages.1.content.0: Invalid `signature` in `thinking` block"
    provider.respond = lambda seen: Raw({"error": {"message": words}}, 400)
    with pytest.raises(RejectedError):
        send(request(CLAUDE, effort="low"))
