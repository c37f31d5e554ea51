"""A client for a server that a test started."""

import httpx2


def signed_in(link):
    """A client with the session of a sign-in link, and the page that the link led to."""
    address = link.partition("/sign-in")[0]
    client = httpx2.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=60)
    return client, client.get(link).raise_for_status()
