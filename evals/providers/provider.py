"""A row of the provider table, and how it is configured from the environment."""

import math
import os
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable
from urllib.parse import urlsplit

from evals.providers.errors import FatalError
from evals.providers.messages import Relayed, Reply, Request

TIMEOUT_VARIABLE = "SKILLEVAL_TIMEOUT_SECONDS"
DEFAULT_TIMEOUT_SECONDS = 300.0


@dataclass(frozen=True)
class Dialect:
    """How a service's Chat Completions differ. The defaults are what most of them accept."""

    client: Literal["openai", "azure", "plain"] = "plain"
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    takes_schema: bool = True  # otherwise it promises only JSON, and the prompt holds the schema
    cache_key: bool = False


@dataclass(frozen=True)
class Connection:
    key: str = field(repr=False)
    address: str
    timeout_seconds: float
    version: str
    dialect: Dialect


class Adapter(Protocol):
    """An adapter calls one model, from many threads. It is built from a name and a Connection."""

    def send(self, request: Request) -> Reply: ...


@runtime_checkable
class Relaying(Protocol):
    def relay(self, relayed: Relayed) -> Reply:
        """The reply's `echo` is the body for the client."""


@dataclass(frozen=True)
class Provider:
    name: str
    adapter: str  # `module:class`, imported on first use because an SDK takes seconds to load
    key_variables: tuple[str, ...] = ()  # in the order that the SDK itself prefers them
    needs_key: bool = True
    address_variable: str = ""
    default_address: str = ""  # without one, the variable must be set
    api_path: str = ""  # added to an address that has no path
    version_variable: str = ""
    default_model: str = ""
    dialect: Dialect = Dialect()
    bare_names: str | None = None  # pattern of the model names that need no `provider:`
    price_id: str | None = None  # as genai-prices knows it
    free: bool = False
    # It is false where some of the models behind it refuse tools, or drop them without a word.
    takes_tools: bool = False
    # It is true only where every current model behind it can be shown an image.
    takes_images: bool = False
    default_max_tokens: int = 8192
    extra: str = ""  # the optional dependencies that bring `extra_modules`
    extra_modules: tuple[str, ...] = ()

    def key_variable(self) -> str:
        """Name the variable whose key is in use, or "" if none is set."""
        return next((name for name in self.key_variables if _setting(name)), "")

    def usual_key_variable(self) -> str:
        """Name the variable that a message should advise."""
        own = f"{self.name.upper()}_API_KEY"
        return own if own in self.key_variables else self.key_variables[0]

    def has_key(self) -> bool:
        return bool(self.key_variable())

    def address(self) -> str:
        """Give the configured base URL, or "" for the provider's own."""
        return _setting(self.address_variable)

    def connection(self) -> Connection:
        """Read the environment, or raise FatalError naming a variable that is wrong."""
        return Connection(
            key=self._checked_key(),
            address=self._checked_address(),
            timeout_seconds=_timeout_seconds(),
            version=_setting(self.version_variable),
            dialect=self.dialect,
        )

    def _checked_key(self) -> str:
        if self.needs_key and self.key_variables and not self.has_key():
            names = " or ".join(self.key_variables)
            raise FatalError(
                f"There is no key for {self.name}. Set {names} in skilleval's environment."
            )
        key = _setting(self.key_variable())
        if not (key.isascii() and key.isprintable()):
            raise FatalError(f"{self.key_variable()} holds characters that no key has.")
        return key

    def _checked_address(self) -> str:
        if self.address() and not _is_web_address(self.address()):
            raise FatalError(f"{self.address_variable} must be an http:// or https:// address.")
        address = self.address() or self.default_address
        if self.address_variable and not address:
            raise FatalError(f"There is no address for {self.name}. Set {self.address_variable}.")
        if self.api_path and not urlsplit(address).path.strip("/"):
            return address.rstrip("/") + self.api_path
        return address


def _setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _timeout_seconds() -> float:
    try:
        seconds = float(_setting(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise FatalError(f"{TIMEOUT_VARIABLE} must be a number of seconds above zero.")
    return seconds
