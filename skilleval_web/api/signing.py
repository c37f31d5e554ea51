"""Callbacks are signed as the Standard Webhooks specification says."""

import hmac
import time
from base64 import b64encode

from django.utils.crypto import salted_hmac


def signing_secret() -> str:
    return f"whsec_{b64encode(_key()).decode()}"


def signed_headers(message_id: str, body: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(_key(), f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


def _key() -> bytes:
    """The key is derived from the secret key, so that no record holds it."""
    return salted_hmac("skilleval callbacks", "", algorithm="sha256").digest()
