import json

from playwright.sync_api import expect
from pydantic import SecretStr

from skilleval_web.deployment import OidcClient
from tests.support.issuer import CLIENT_ID, CLIENT_SECRET, running_issuer


def test_a_browser_goes_to_the_issuer_and_back_to_the_page_it_wanted(live_server, page, settings):
    claims = {"sub": "1", "email": "erin@example.com", "email_verified": True}
    with running_issuer(f"{live_server.url}/sign-in/oidc/callback") as issuer:
        settings.IS_TEAM = True
        settings.OIDC = OidcClient(issuer, CLIENT_ID, SecretStr(CLIENT_SECRET), ["example.com"])
        page.goto(f"{live_server.url}/team/spend?project=a&page=1")
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.locator("[name=claims]").fill(json.dumps(claims))
        page.get_by_role("button").click()
        expect(page.locator(".menu summary")).to_have_text("erin@example.com")
    assert page.url == f"{live_server.url}/team/spend?project=a&page=1"
