"""This module prices a call, from the list that ships with genai-prices."""

from decimal import Decimal

from evals.providers.messages import Usage
from evals.providers.registry import name_of, provider_of


def cost(model: str, usage: Usage | None) -> Decimal | None:
    """Give the list price in US dollars, or None if the price or the usage is unknown."""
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
