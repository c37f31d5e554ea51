"""A model's name, and the one way to call it."""

import pkgutil
import re
import threading
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec

from evals.providers.errors import FatalError
from evals.providers.messages import Effort, Relayed, Reply, Request
from evals.providers.network.failures import explained
from evals.providers.network.rejection import Rejection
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
    if not all(map(_is_installed, provider.extra_modules)):
        raise FatalError(
            f"{model} needs the optional extra '{provider.extra}'. Install skilleval with it, "
            f"as in: pip install '.[{provider.extra}]'"
        )


def check_effort(model: str, effort: Effort | None) -> None:
    """Raise FatalError for an effort that the provider's API has no word for."""
    efforts = provider_of(model).efforts
    if effort and effort not in efforts:
        fix = f"Choose from {', '.join(efforts)}, or leave" if efforts else "Leave"
        raise FatalError(f"{model} has no reasoning effort '{effort}'. {fix} the effort unset.")


def prepare(model: str) -> None:
    """Do the slow part of a first call now: import the SDK, or download and load the weights."""
    _adapter(model)


def send(request: Request) -> Reply:
    """Make one attempt, which buys at most one reply. Raises ProviderError or one of its kinds."""
    check_effort(request.model, request.effort)
    adapter = _adapter(request.model)
    with explained(provider_of(request.model), request):
        try:
            reply = adapter.send(request)
        except Rejection as rejection:
            if rejection.stop is None:
                raise
            return Reply(text="", stop=rejection.stop, usage=None)
    return reply.model_copy(update={"stop": "broken"}) if _is_hollow(reply) else reply


def relay(relayed: Relayed) -> Reply:
    """Make exactly one attempt with a real client's request, as `send` does."""
    model = relayed.record.model
    adapter = _adapter(model)
    assert isinstance(adapter, Relaying)
    with explained(provider_of(model), relayed.record):
        return adapter.relay(relayed)


def _is_hollow(reply: Reply) -> bool:
    """Spot a gateway's stand-in for a failure: it is empty, and no model has read the prompt."""
    was_read = reply.usage is not None and reply.usage.input_tokens > 0
    return reply.stop == "finished" and not (was_read or reply.text.strip() or reply.tool_calls)


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing
        return False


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
