"""A repository at a URL is fetched through the same proxy as a sandbox's requests."""

import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from evals.commits.git import PATIENCE_SECONDS, GitError, git
from evals.commits.mirror import Mirror
from evals.workspace.network.hosts import as_written, how_to_allow, leave_for
from evals.workspace.network.proxy import Proxy, trusted_certificates
from evals.workspace.network.router import Router, listening
from judges.tasks import Revision

SECONDS_TO_LIST = 30


def check_host(url: str, allowed: Collection[str]) -> None:
    parts = urlsplit(url)
    host, port = as_written(parts.hostname or ""), parts.port or (80, 443)[parts.scheme == "https"]
    if not leave_for(host, port, allowed):
        raise GitError(_not_allowed([host]))


def pinned(revision: Revision, allowed: Collection[str]) -> Revision:
    """Look up the commit that its ref stands for now."""
    check_host(revision.url, allowed)
    ref = revision.ref or "HEAD"
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        return revision.model_copy(update={"commit": ref})
    listing = ("ls-remote", "--", revision.url, ref, f"{ref}^{{}}")
    lines = _through_the_proxy(Path("/"), listing, allowed, SECONDS_TO_LIST).splitlines()
    commits = {name: commit for commit, name in (each.split("\t") for each in lines)}
    for name in (f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", ref):
        if name in commits:
            branch = {"branch": ref} if name.startswith("refs/heads/") else {}
            return Revision.model_validate(dict(revision) | {"commit": commits[name], **branch})
    raise GitError(f"it has no branch or tag `{ref}`. Name one, or a commit's full id")


def fetch(revision: Revision, allowed: Collection[str]) -> None:
    mirror = Mirror(revision.url)
    with mirror.lock:
        if not mirror.has(revision.commit):
            flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            fetching = ("fetch", *flags, "--", revision.url, revision.commit)
            _through_the_proxy(mirror.folder, fetching, allowed, PATIENCE_SECONDS)
            mirror.keep([revision.commit])


def _through_the_proxy(
    folder: Path, arguments: tuple[str, ...], allowed: Collection[str], seconds: float
) -> str:
    proxy = Proxy(allowed)
    with listening(Router(proxy=proxy.serve)) as port:
        variables = {
            "GIT_ALLOW_PROTOCOL": "http:https",
            "GIT_SSL_CAINFO": str(trusted_certificates()),
        }
        words = ("-c", f"http.proxy=http://127.0.0.1:{port}", *arguments)
        try:
            return git(folder, *words, variables=variables, seconds=seconds).decode(
                errors="replace"
            )
        except GitError as error:
            if proxy.refused:
                raise GitError(_not_allowed(proxy.refused)) from error
            raise


def _not_allowed(hosts: Collection[str]) -> str:
    return f"{', '.join(sorted(hosts))} is not allowed. {how_to_allow(hosts).removesuffix('.')}"
