"""A model's name, and the one way to call it."""

import pkgutil
import re
import threading
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec

from evals.providers.errors import FatalError
from evals.providers.failures import explained
from evals.providers.messages import Relayed, Reply, Request
from evals.providers.provider import Adapter, Connection, Provider, Relaying
from evals.providers.table import PROVIDERS as PROVIDERS

DEMO_MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"

# Each provider has its own lock, so that a local model's download holds up no hosted call.
_building: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def qualified(model: str) -> str:
    """Give `provider:model`, from that or from a bare name whose provider is plain to see."""
    model = model.strip()
    prefix, colon, name = model.partition(":")
    if prefix in PROVIDERS and name and name.isprintable():
        return model
    if not colon and model.isprintable():
        for provider in PROVIDERS.values():
            if provider.bare_names and re.match(provider.bare_names, model):
                return f"{provider.name}:{model}"
    raise FatalError(
        f"Cannot tell which model {model!r} is. Write it as provider:model, such as "
        f"anthropic:claude-sonnet-4-6. The providers are {', '.join(PROVIDERS)}."
    )


def provider_of(model: str) -> Provider:
    return PROVIDERS[qualified(model).partition(":")[0]]


def is_local(model: str) -> bool:
    return provider_of(model).name == "local"


def name_of(model: str) -> str:
    """Give the model's name as its provider knows it."""
    return qualified(model).partition(":")[2]


def check_ready(model: str) -> None:
    """Raise FatalError for what is missing, as far as that shows without an SDK or a network."""
    provider = provider_of(model)
    provider.connection()
    if not all(find_spec(module) for module in provider.extra_modules):
        raise FatalError(
            f"{model} needs the optional extra '{provider.extra}'. Install skilleval with it, "
            f"as in: pip install '.[{provider.extra}]'"
        )


def prepare(model: str) -> None:
    """Do the slow part of a first call now: import the SDK, or download and load the weights."""
    _adapter(model)


def send(request: Request) -> Reply:
    """Make exactly one attempt. Raises ProviderError or one of its kinds."""
    adapter = _adapter(request.model)
    with explained(provider_of(request.model), request.model):
        return adapter.send(request)


def relay(relayed: Relayed) -> Reply:
    """Make exactly one attempt with a real client's request, as `send` does."""
    model = relayed.record.model
    adapter = _adapter(model)
    assert isinstance(adapter, Relaying)
    with explained(provider_of(model), model):
        return adapter.relay(relayed)


def _adapter(model: str) -> Adapter:
    provider = provider_of(model)
    with _building[provider.name]:
        return _build(qualified(model), provider.connection())


@lru_cache(maxsize=32)
def _build(model: str, connection: Connection) -> Adapter:
    check_ready(model)
    adapter: Adapter = pkgutil.resolve_name(provider_of(model).adapter)(name_of(model), connection)
    return adapter


def display_name(model: str) -> str:
    """Give a model's name without its provider, where that finds the same model."""
    bare = model.partition(":")[2] or model
    try:
        return bare if qualified(bare) == model else model
    except FatalError:
        return model
