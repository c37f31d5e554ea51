import pytest
from playwright.sync_api import sync_playwright

from tests.support.commands import program


@pytest.fixture
def page():
    """A page in Chromium. Any error in its console fails the test."""
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        browser.close()
    assert errors == []
