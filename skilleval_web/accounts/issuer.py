"""The exchange with an OpenID Connect issuer. Authlib checks the state, the nonce and the token."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from joserfc.errors import JoseError
from requests import RequestException

from evals.engine.storage.transactions import return_connection
from skilleval_web.links import absolute

TIMEOUT_SECONDS = 5
# Authlib raises the built-in ones when a reply lacks a part, or is not JSON.
_FAULTS = (AuthlibBaseError, JoseError, RequestException, LookupError, RuntimeError, ValueError)

logger = logging.getLogger(__name__)


class SignOnError(Exception):
    """The message is for the person who tried to sign in."""


class Person(NamedTuple):
    issuer: str
    subject: str
    address: str
    is_verified: bool


def address_to_ask(request: HttpRequest, destination: str, *, afresh: bool) -> str:
    """Give the issuer's page. `afresh` has it ask even someone whom it remembers."""
    client, callback = _client(), absolute(reverse("signed-on"), request)
    with _faults_explained():
        asked = client.create_authorization_url(callback, prompt="login" if afresh else None)
    client.save_authorize_data(request, redirect_uri=callback, destination=destination, **asked)
    return str(asked["url"])


def destination_of(request: HttpRequest) -> str | None:
    """Give the page that was wanted, or None if this browser is not waiting for this answer."""
    asked = _client().framework.get_state_data(request.session, request.GET.get("state"))
    return str(asked["destination"]) if asked else None


def person_vouched_for(request: HttpRequest) -> Person:
    if request.GET.get("error") == "access_denied":
        raise SignOnError("The sign-in was cancelled, or your identity provider refused it.")
    client = _client()
    with _faults_explained():
        token = client.authorize_access_token(request)
        identity = token["userinfo"]
        # The standard lets an issuer leave these out of the ID token.
        is_complete = "email" in identity and "email_verified" in identity
        profile = identity if is_complete else client.userinfo(token=token)
    return Person(
        issuer=identity["iss"],
        subject=str(identity["sub"]),
        address=str(profile.get("email") or ""),
        # Some issuers send it as text.
        is_verified=profile.get("email_verified") in (True, "true"),
    )


def _client() -> DjangoOAuth2App:
    """Each sign-in discovers the issuer anew, so an outage or a new key needs no restart."""
    assert settings.OIDC
    discovery = f"{settings.OIDC.issuer.rstrip('/')}/.well-known/openid-configuration"
    return DjangoOAuth2App(
        DjangoIntegration("oidc"),
        client_id=settings.OIDC.client_id,
        client_secret=settings.OIDC.client_secret.get_secret_value(),
        server_metadata_url=discovery,
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )


@contextmanager
def _faults_explained() -> Iterator[None]:
    assert settings.OIDC
    return_connection()
    try:
        yield
    except _FAULTS as error:
        # An issuer's complaint may quote what it was sent.
        reason = str(error).replace(settings.OIDC.client_secret.get_secret_value(), "[secret]")
        logger.warning("Single sign-on failed with %s: %r", type(error).__name__, reason)
        raise SignOnError(
            "Single sign-on is not working just now. Try again, or tell an administrator: "
            "the server's log has the reason."
        ) from None
