"""Decides which hosts and addresses may be reached."""

import ipaddress
import re
from collections.abc import Collection, Iterable
from enum import IntEnum

_NAME = r"[a-z0-9_]([a-z0-9_.-]{0,251}[a-z0-9])?|\[[0-9a-f:.]+\]"
_PATTERN = re.compile(rf"\*|(\*\.)?({_NAME})(:\d{{1,5}})?")
# An address in one of these stands for an IPv4 address, which may be a private one.
_TRANSLATED = [ipaddress.ip_network(each) for each in ("::/96", "64:ff9b::/32", "2002::/16")]


class Leave(IntEnum):
    NONE = 0
    # A wildcard covers names that anybody can point anywhere.
    IF_PUBLIC = 1
    ANY_ADDRESS = 2


def host_pattern(written: str) -> str:
    """Give it as it is stored, or raise ValueError."""
    pattern = written.strip().lower()
    if not _PATTERN.fullmatch(pattern):
        raise ValueError(
            "Give a host alone, as in example.com, example.com:8080, *.example.com or *."
        )
    return pattern


def is_a_host(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name))


def is_one_host(pattern: str) -> bool:
    """It may have a port, and has no wildcard."""
    return "*" not in pattern and bool(_PATTERN.fullmatch(pattern))


def as_written(hostname: str) -> str:
    """Give the host of a parsed URL in the form that a pattern has."""
    return f"[{hostname}]" if ":" in hostname else hostname.removesuffix(".")


def leave_for(host: str, port: int, allowed: Iterable[str]) -> Leave:
    def leave_by(pattern: str) -> Leave:
        name = pattern.removesuffix(f":{port}")
        if name == host:
            return Leave.ANY_ADDRESS
        return Leave.IF_PUBLIC if name[0] == "*" and host.endswith(name[1:]) else Leave.NONE

    return max(map(leave_by, allowed), default=Leave.NONE)


def not_allowed(hosts: Iterable[str], allowed: Collection[str]) -> list[str]:
    return [host for host in hosts if not any(leave_for(host, port, allowed) for port in (80, 443))]


def is_public(address: str) -> bool:
    found = ipaddress.ip_address(address)
    if isinstance(found, ipaddress.IPv6Address):
        if found.is_site_local or any(found in each for each in _TRANSLATED):
            return False
        found = found.ipv4_mapped or found
    return found.is_global and not found.is_multicast


def how_to_allow(hosts: Iterable[str]) -> str:
    flags = " ".join(f"--allow-host {host}" for host in sorted(hosts))
    return f"If you trust the suite, add {flags}; on a server, an administrator allows hosts."
