import logging

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.template import Context, VariableDoesNotExist
from playwright.sync_api import expect

from tests.pages.furnishing import furnish

PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 800}


@pytest.fixture
def addresses(member, provider, settings):
    settings.IS_TEAM = True
    return furnish(provider)


def misspelt_attributes(records):
    """A template shows nothing for one, and only logs it."""
    errors = (record.exc_info[1] for record in records if record.exc_info)
    missed = (error.params for error in errors if isinstance(error, VariableDoesNotExist))
    optional = (Context, dict, str, type(None))
    return {
        f"{type(owner).__name__}.{name}"
        for name, owner in missed
        if not (isinstance(owner, optional) or name.isdigit())
    }


def test_every_page_is_whole_and_accessible_and_fits_a_phone(addresses, visit, page, caplog):
    caplog.set_level(logging.DEBUG, "django.template")
    problems = []
    for name, address in addresses.items():
        assert visit(address).ok, name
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
    # Only a list of runs annotates them with this.
    assert misspelt_attributes(caplog.records) <= {"Run.ends_a_failed_search"}
