"""Tells from a task's scripts which hosts they plainly ask for. It can miss some."""

import re
from collections.abc import Iterable

_PYPI = ("files.pythonhosted.org", "pypi.org")
_UBUNTU = ("archive.ubuntu.com", "security.ubuntu.com")
_INSTALLERS = {
    r"\bpip3?\b.* install\b|\buvx\b|\buv (add|sync|run .*--with)\b": _PYPI,
    r"\bnpm (install|ci|i)\b|\bnpx\b": ("registry.npmjs.org",),
    r"\bgh\W+(api|issue|pr|repo|search)\b": ("api.github.com",),
    # This script fetches its program from a release.
    r"astral\.sh/uv": ("github.com", "release-assets.githubusercontent.com"),
}
_APT = re.compile(r"\bapt(-get)? (-\S+ )*install\b")
_FETCHES = re.compile(r"\b(curl|wget|git clone|requests|urllib|httpx|aiohttp|fetch)\b")
_COMMENT = re.compile(r"(?m)(^|\s)#\s.*")
_HOST = re.compile(r"https?://((?:[a-z0-9-]+\.)+[a-z]{2,})\b")
# These name things, and nobody asks them for any.
_NO_SERVER = re.compile(r"(^|\.)(example\.\w+|w3\.org|purl\.org|localhost|local|test)$|^schemas?\.")


def hosts_in(scripts: Iterable[str], dockerfile: str) -> tuple[str, ...]:
    hosts: set[str] = set()
    for text in (_COMMENT.sub("", each) for each in scripts):
        hosts.update(*(own for sign, own in _INSTALLERS.items() if re.search(sign, text)))
        if _APT.search(text):
            is_ubuntu = re.search(r"(?im)^FROM .*ubuntu", dockerfile)
            hosts.update(_UBUNTU if is_ubuntu else ["deb.debian.org"])
        if _FETCHES.search(text):
            hosts.update(each for each in _HOST.findall(text) if not _NO_SERVER.search(each))
    return tuple(sorted(hosts))
