"""Reading the providers' variables, and keeping the secret ones out of what is shown."""

import math
import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from evals.providers.errors import FatalError

TIMEOUT_VARIABLE = "SKILLEVAL_TIMEOUT_SECONDS"
DEFAULT_TIMEOUT_SECONDS = 300.0
SHORTEST_SECRET = 5  # below this a key is a placeholder, and hiding it would garble the message

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+) *: *([ -~]*)", re.ASCII)
_NAME = re.compile(r"[\w.:-]*", re.ASCII)


def setting(*variables: str) -> str:
    """Give the value of the first of these that is set."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")


def checked_name(*variables: str) -> str:
    """Read an id or a region, which goes into a header or an address."""
    for variable in variables:
        if not _NAME.fullmatch(setting(variable)):
            raise FatalError(f"{variable} may hold only letters, digits and the marks . : _ -")
    return setting(*variables)


def checked_address(variable: str) -> str:
    address = setting(variable)
    if address and not _is_web_address(address):
        raise FatalError(f"{variable} must be an http:// or https:// address.")
    return address


def checked_headers(variable: str) -> dict[str, str]:
    """Read one `Name: value` from each line, which is the form that the SDKs take."""
    headers = {}
    for line in filter(None, map(str.strip, setting(variable).split("\n"))):
        if not (header := _HEADER.fullmatch(line)):
            raise FatalError(f"{variable} must hold one `Name: value` on each line, in ASCII.")
        headers[header[1]] = header[2]
    return headers


def timeout_seconds() -> float:
    try:
        seconds = float(setting(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise FatalError(f"{TIMEOUT_VARIABLE} must be a number of seconds above zero.")
    return seconds


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    # The longest goes first, as it may hold a shorter one.
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
