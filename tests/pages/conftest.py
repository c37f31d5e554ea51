import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from skilleval_web.accounts.models import Role, User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
from tests.support.commands import program
from tests.support.planted import acting

expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """A page in Chromium. Any error in its console fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page()
        page.errors = errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        browser.close()
    assert errors == []


@pytest.fixture
def member(transactional_db, provider):
    """A signed-in client. Nothing is worked on until the test says `work()`."""
    provider.respond = acting()
    client = Client()
    client.user = User.objects.create_user("lead", role=Role.ADMINISTRATOR)
    client.force_login(client.user, PASSWORD_BACKEND)
    return client


@pytest.fixture
def visit(member, live_server, page):
    """Opens an address as the member. Ask for any fixture that writes records before this one."""
    for name, cookie in member.cookies.items():
        page.context.add_cookies([{"name": name, "value": cookie.value, "url": live_server.url}])
    return lambda address: page.goto(live_server.url + address)
