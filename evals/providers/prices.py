"""This module prices a call, from a configured price or the list in genai-prices."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from evals.providers.messages import Usage
from evals.providers.registry import name_of, provider_of

MILLION = 1_000_000

# A price is a model's USD for a million tokens in and out, as decimal numbers.
Prices = Mapping[str, Sequence[str]]


def cost(model: str, usage: Usage | None, given: Prices | None = None) -> Decimal | None:
    """Give the cost in US dollars, or None if the price or the usage is unknown."""
    if usage and given and model in given:
        sent, received = map(Decimal, given[model])
        return (usage.input_tokens * sent + usage.output_tokens * received) / MILLION
    provider = provider_of(model)
    if provider.free:
        return Decimal(0)
    if usage is None or provider.price_id is None:
        return None

    import genai_prices  # slow to load, and a local run never needs it

    try:
        price = genai_prices.calc_price(
            genai_prices.Usage(**usage.model_dump()), name_of(model), provider_id=provider.price_id
        )
    except (LookupError, ValueError):  # an unlisted model, or counts that contradict each other
        return None
    return price.total_price
