"""This module prices a call, from a configured price or the list in genai-prices."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from evals.providers.messages import Usage
from evals.providers.registry import name_of, provider_of

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

MILLION = 1_000_000

# A price is a model's USD for a million tokens in and out, as decimal numbers. Those for reading
# the cache and for writing it may follow, and are otherwise that of any input.
Prices = Mapping[str, Sequence[str]]


def cost(model: str, usage: Usage | None, given: Prices | None = None) -> Decimal | None:
    """Give the cost in US dollars, or None if the price or the usage is unknown."""
    if usage and given and model in given:
        return _at(given[model], usage)
    if provider_of(model).free:
        return Decimal(0)
    listed = _listed(model, usage) if usage else None
    return listed.total_price if listed else None


def may_be_mistyped(model: str, given: Prices) -> bool:
    """Say whether the list has its provider's models, and yet nobody knows this one."""
    return bool(provider_of(model).price_id) and cost(model, Usage(input_tokens=1), given) is None


def context_window(model: str) -> int | None:
    """Give the most tokens that the model can read at once, if the list says."""
    listed = _listed(model, Usage())
    return listed.model.context_window if listed else None


def _at(price: Sequence[str], usage: Usage) -> Decimal:
    sent, received, read, written, *_ = map(Decimal, [*price, price[0], price[0]])
    uncached = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
    cached = usage.cache_read_tokens * read + usage.cache_write_tokens * written
    return (uncached * sent + cached + usage.output_tokens * received) / MILLION


def _listed(model: str, usage: Usage) -> "PriceCalculation | None":
    provider = provider_of(model)
    if provider.price_id is None:
        return None

    import genai_prices  # slow to load, and a local run never needs it

    try:
        return genai_prices.calc_price(
            genai_prices.Usage(**usage.model_dump()), name_of(model), provider_id=provider.price_id
        )
    except (LookupError, ValueError):  # an unlisted model, or counts that contradict each other
        return None
