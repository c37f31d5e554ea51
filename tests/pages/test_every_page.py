import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.pages.furnishing import furnish

PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 800}


@pytest.fixture
def addresses(member, provider, settings):
    settings.IS_TEAM = True
    return furnish(provider)


def test_every_page_is_accessible_and_fits_a_phone(addresses, member, live_server, page):
    for name, cookie in member.cookies.items():
        page.context.add_cookies([{"name": name, "value": cookie.value, "url": live_server.url}])
    problems = []
    for name, address in addresses.items():
        assert page.goto(live_server.url + address).ok, name
        page.evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
        expect(page.locator(".htmx-request, .panel > a")).to_have_count(0)
        for size, scheme, rules in ((DESKTOP, "light", None), (PHONE, "dark", ["color-contrast"])):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
            problems += [
                (name, scheme, found["id"], found["nodes"][0]["html"])
                for found in Axe().run(page, options=options).response["violations"]
                if found["impact"] in ("serious", "critical")
            ]
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            problems.append((name, "is wider than a phone"))
    assert problems == []
