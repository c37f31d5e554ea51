from decimal import Decimal

from evals.providers.messages import Usage
from evals.providers.prices import cost
from evals.providers.registry import DEMO_MODEL
from tests.providers.calls import CLAUDE, every_hosted_model

USAGE = Usage(input_tokens=1000, output_tokens=100)


def test_a_call_costs_its_tokens_at_list_price():
    assert cost(CLAUDE, USAGE) == Decimal("0.0015")


@every_hosted_model
def test_cached_input_is_cheaper(model):
    cached = Usage(input_tokens=1000, output_tokens=100, cache_read_tokens=900)
    assert 0 < cost(model, cached) < cost(model, USAGE)


def test_an_unknown_cost_is_not_zero():
    assert cost("openai:no-such-model", USAGE) is None
    assert cost(CLAUDE, None) is None
    assert cost(CLAUDE, Usage(input_tokens=1, cache_read_tokens=900)) is None


def test_a_local_model_is_free():
    assert cost(DEMO_MODEL, USAGE) == cost(DEMO_MODEL, None) == 0


def test_a_given_price_may_have_rates_for_the_cache():
    usage = Usage(input_tokens=10**6, cache_read_tokens=500_000, cache_write_tokens=100_000)
    assert cost(CLAUDE, usage, {CLAUDE: ["10", "50"]}) == 10
    assert cost(CLAUDE, usage, {CLAUDE: ["10", "50", "1"]}) == Decimal("5.5")
    assert cost(CLAUDE, usage, {CLAUDE: ["10", "50", "1", "20"]}) == Decimal("6.5")
