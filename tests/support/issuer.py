"""An OpenID Connect server on loopback: npm's `oidc-provider`, as `issuer.mjs` sets it up."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.commands import program
from tests.support.npm import installed

# Later releases need a newer Node than Debian 12 has.
VERSION = "8.8.1"
CLIENT_ID, CLIENT_SECRET = "skilleval", "a dummy+secret/with=%41:signs~"


@contextmanager
def running_issuer(*callbacks):
    """Give its address."""
    modules = installed(f"oidc-{VERSION}", f"oidc-provider@{VERSION}")
    variables = {
        "LIBRARY": str(modules / "oidc-provider/lib/index.js"),
        "CLIENT_ID": CLIENT_ID,
        "CLIENT_SECRET": CLIENT_SECRET,
        "CALLBACKS": " ".join(callbacks),
    }
    command = [program("node"), Path(__file__).with_suffix(".mjs")]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line.strip() for line in server.stdout if line.startswith("http://"))
        finally:
            server.kill()
