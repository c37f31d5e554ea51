"""A row of the provider table, and how it is configured from the environment."""

import math
import os
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import urlsplit

from evals.providers.errors import FatalError
from evals.providers.messages import Reply, Request

TIMEOUT_VARIABLE = "SKILLEVAL_TIMEOUT_SECONDS"
DEFAULT_TIMEOUT_SECONDS = 300.0


@dataclass(frozen=True)
class Connection:
    key: str = field(repr=False)
    address: str
    timeout_seconds: float


class Adapter(Protocol):
    """One model, ready to be called from many threads. Built as `Adapter(name, connection)`."""

    def send(self, request: Request) -> Reply: ...


@dataclass(frozen=True)
class Provider:
    name: str
    adapter: str  # `module:class`, imported on first use because an SDK takes seconds to load
    key_variables: tuple[str, ...] = ()  # in the order that the SDK itself prefers them
    address_variable: str = ""
    default_address: str = ""
    bare_names: str | None = None  # pattern of the model names that need no `provider:`
    price_id: str | None = None  # as genai-prices knows it
    free: bool = False
    default_max_tokens: int = 8192
    extra: str = ""  # the optional dependencies that bring `extra_modules`
    extra_modules: tuple[str, ...] = ()

    def key_variable(self) -> str:
        """The variable whose key is in use, or "" if none is set."""
        return next((name for name in self.key_variables if _setting(name)), "")

    def has_key(self) -> bool:
        return bool(self.key_variable())

    def address(self) -> str:
        """The configured base URL, or "" for the provider's own."""
        return _setting(self.address_variable)

    def connection(self) -> Connection:
        """What the environment says now. Raises FatalError naming a variable that is wrong."""
        return Connection(self._checked_key(), self._checked_address(), _timeout_seconds())

    def _checked_key(self) -> str:
        if self.key_variables and not self.has_key():
            names = " or ".join(self.key_variables)
            raise FatalError(f"There is no key for {self.name}. Set {names}.")
        key = _setting(self.key_variable())
        if not (key.isascii() and key.isprintable()):
            raise FatalError(f"{self.key_variable()} holds characters that no key has.")
        return key

    def _checked_address(self) -> str:
        if self.address() and not _is_web_address(self.address()):
            raise FatalError(f"{self.address_variable} must be an http:// or https:// address.")
        return self.address() or self.default_address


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
