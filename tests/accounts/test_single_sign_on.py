"""Signing in through a real OpenID Connect server."""

import json
import os
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from pydantic import SecretStr

from skilleval_web.accounts.models import Invitation, User
from skilleval_web.cli.output.console import CommandError
from skilleval_web.cli.serving.accounts import new_password_link
from skilleval_web.deployment import Deployment, OidcClient, SettingError
from tests.support.issuer import CLIENT_ID, CLIENT_SECRET, running_issuer
from tests.support.services import free_port

CALLBACK = "http://testserver/sign-in/oidc/callback"
ERIN = {"sub": "1", "email": "Erin@Example.com", "email_verified": True}
VARIABLES = {
    "SKILLEVAL_DATABASE_URL": "postgresql://127.0.0.1/unused",
    "SKILLEVAL_SECRET_KEY": "k" * 32,
    "SKILLEVAL_OIDC_ISSUER": "https://login.example.com/",
    "SKILLEVAL_OIDC_CLIENT_ID": CLIENT_ID,
    "SKILLEVAL_OIDC_CLIENT_SECRET": CLIENT_SECRET,
    "SKILLEVAL_OIDC_DOMAINS": "Example.com, @example.org",
}


@pytest.fixture(scope="module")
def _running_issuer():
    with running_issuer(CALLBACK) as address:
        yield address


@pytest.fixture
def issuer(_running_issuer, settings):
    domains = ["example.com", "kit.example"]
    settings.OIDC = OidcClient(_running_issuer, CLIENT_ID, SecretStr(CLIENT_SECRET), domains)


def way_back(asked, **claims):
    """Sign in at the issuer, and give the address to which it sends the browser."""
    with httpx2.Client(trust_env=False) as browser:
        form = browser.get(asked, follow_redirects=True).url
        sent = browser.get(form, params={"claims": json.dumps(ERIN | claims)})
        return browser.get(sent.headers["Location"]).headers["Location"]


def sign_on(client=None, wanted="/", **claims):
    client = client or Client()
    asked = client.get("/sign-in/oidc", {"next": wanted}).url
    return client.get(way_back(asked, **claims), follow=True)


def who(page):
    return page.wsgi_request.user.username


def remove(name):
    User.objects.filter(username=name).update(is_active=False)


@pytest.mark.parametrize("claims", [{}, {"bare_token": True}, {"email_verified": "true"}])
def test_a_newcomer_is_a_viewer_even_on_an_empty_server(issuer, claims):
    assert who(sign_on(**claims)) == "erin@example.com"
    user = User.objects.get()
    assert (user.role, user.has_usable_password()) == ("viewer", False)


def test_a_member_keeps_their_account_and_role_when_their_address_changes(issuer):
    sign_on()
    User.objects.update(role="editor")
    assert who(sign_on(email="erin.lee@example.com")) == "erin@example.com"
    assert list(User.objects.values_list("role", "email")) == [("editor", "erin.lee@example.com")]


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"email_verified": False}, "has not verified"),
        ({"email_verified": "false"}, "has not verified"),
        ({"email_verified": None}, "has not verified"),
        ({"email": None}, "no email address"),
        ({"email": "example.com"}, "no email address"),
        ({"email": "erin@notexample.com"}, "not in a domain"),
        ({"email": "erin@sub.example.com"}, "not in a domain"),
        ({"email": "erin@example.com@other.example"}, "not in a domain"),
        ({"email": "erin@\N{KELVIN SIGN}it.example"}, "not in a domain"),
        ({"error": "access_denied"}, "was cancelled"),
    ],
)
def test_only_a_verified_address_in_an_allowed_domain_gets_in(issuer, claims, reason):
    assert reason in sign_on(**claims).text
    assert not User.objects.exists()


def test_a_member_whose_address_has_left_the_domains_is_refused(issuer):
    sign_on()
    assert not who(sign_on(email="erin@other.example"))


def test_after_a_refusal_the_issuer_is_told_to_ask_again(issuer, client):
    assert "prompt" not in client.get("/sign-in/oidc").url
    sign_on(client, email="erin@other.example")
    assert "prompt=login" in client.get("/sign-in/oidc").url


@pytest.mark.parametrize(
    "claims",
    [
        {},
        {"email": "new@example.com"},
        {"sub": "2", "email": "ERIN@example.com"},
        {"sub": "2", "email": "lee@example.com"},
    ],
)
def test_a_removed_member_stays_out(issuer, claims):
    sign_on()
    sign_on(email="lee@example.com")
    remove("erin@example.com")
    assert "You have been removed" in sign_on(**claims).text
    assert not User.objects.filter(is_active=True).exists()


@pytest.mark.parametrize("name", ["Erin", "ERIN@example.com"])
def test_a_removed_member_who_had_a_password_stays_out_too(issuer, name):
    User.objects.create_user(name, is_active=False)
    assert "You have been removed" in sign_on().text


def test_a_matching_name_or_address_takes_over_no_account(issuer):
    User.objects.create_user("Erin@example.com", "erin@example.com", role="administrator")
    assert [who(sign_on(sub=subject)) for subject in "121"] == [
        "erin@example.com-2",
        "erin@example.com-3",
        "erin@example.com-2",
    ]


def test_the_same_subject_at_another_issuer_is_someone_else(issuer):
    User.objects.create_user("lead", oidc_issuer="https://old.example", oidc_subject=ERIN["sub"])
    assert who(sign_on()) == "erin@example.com"


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/runs?page=1", "/runs?page=1"), ("//other.example", "/"), ("https://other.example", "/")],
)
def test_it_leads_to_the_page_that_was_wanted_if_that_is_ours(issuer, wanted, reached):
    assert sign_on(wanted=wanted).redirect_chain[-1][0] == reached


def test_an_answer_works_once_and_only_in_the_browser_that_asked(issuer, client):
    answer = way_back(client.get("/sign-in/oidc").url)
    assert "began elsewhere" in Client().get(answer, follow=True).text
    assert who(client.get(answer, follow=True))
    client.post("/sign-out")
    assert not who(client.get(answer, follow=True))


@pytest.mark.parametrize("part", ["nonce", "code_challenge"])
def test_an_answer_to_another_request_is_refused(issuer, client, part):
    asked = client.get("/sign-in/oidc").url
    (value,) = parse_qs(urlsplit(asked).query)[part]
    answer = way_back(asked.replace(value, "x" * len(value)))
    assert "is not working" in client.get(answer, follow=True).text


def test_a_session_lasts_a_day(issuer, client):
    sign_on(client)
    assert client.session.get_expiry_age() == pytest.approx(24 * 3600, abs=60)


def test_while_the_issuer_is_down_the_page_says_so_and_passwords_work(issuer, settings, client):
    settings.OIDC = settings.OIDC._replace(issuer=f"http://127.0.0.1:{free_port()}")
    assert "is not working" in client.get("/sign-in/oidc", follow=True).text
    User.objects.create_user("lead", password="a long pass phrase")
    typed = {"username": "lead", "password": "a long pass phrase"}
    assert who(client.post("/sign-in", typed, follow=True)) == "lead"


def test_a_wrong_secret_is_explained_in_the_log_and_shown_nowhere(issuer, settings, caplog):
    settings.OIDC = settings.OIDC._replace(client_secret=SecretStr("mistyped-secret"))
    page = sign_on()
    assert "invalid_client" in caplog.text
    sessions = [each.get_decoded() for each in Session.objects.all()]
    assert "mistyped-secret" not in f"{page.text} {caplog.text} {sessions} {settings.OIDC}"


def test_such_a_member_cannot_be_given_a_password(issuer, client, signed_in):
    user = sign_on(client).wsgi_request.user
    assert "You have no password here" in client.post("/team/password").text
    signed_in("administrator").post("/team/members", {"reset-member": user.pk})
    with pytest.raises(CommandError, match="uses single sign-on"):
        new_password_link(user.username)
    assert not Invitation.objects.exists()


def test_without_the_settings_it_is_not_offered(client):
    assert "single sign-on" not in client.get("/sign-in").text
    assert {client.get(path).status_code for path in ("/sign-in/oidc", CALLBACK)} == {404}


def test_domains_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setattr(os, "environ", VARIABLES)
    assert Deployment.read().oidc.domains == ["example.com", "example.org"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in VARIABLES),
        ("SKILLEVAL_OIDC_ISSUER", "http://login.example.com"),
        ("SKILLEVAL_OIDC_ISSUER", "https://login.example.com/.well-known/openid-configuration"),
        ("SKILLEVAL_OIDC_DOMAINS", "*"),
    ],
)
def test_a_missing_or_wrong_variable_is_named(monkeypatch, name, value):
    monkeypatch.setattr(os, "environ", VARIABLES | {name: value})
    with pytest.raises(SettingError, match=name):
        Deployment.read()
