"""A browser starts work only once its price is on the screen."""

from playwright.sync_api import expect


def wait_for_the_price(page):
    """Have the form priced as it now stands, and wait until that is shown."""
    form = page.locator("form.start")
    expect(page.locator("form.htmx-request")).to_have_count(0)
    with page.expect_response(lambda response: response.request.method == "POST"):
        form.dispatch_event("chosen")
    expect(page.locator("form.htmx-request")).to_have_count(0)
    expect(page.locator("#preview")).to_contain_text("Estimated cost")
