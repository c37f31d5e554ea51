"""An administrator sets the rules, and lets people and scripts in."""

from urllib.parse import urlsplit

from tests.upgrade.browser import secret_on
from tests.upgrade.deployment import ADMINISTRATOR, PASSWORD

# With prices of its own, the team's figures do not follow the list prices of a later day.
PRICES = {
    "claude-sonnet-4-6": "30 150",
    "claude-haiku-4-5": "10 50",
    "gemini-3.5-flash": "5 25",
    "gpt-6.1-terra": "20 80",
}
RULES = {
    "monthly_budget": "5000.50",
    "ci_percent": "15",
    "allowed_models": "\n".join(PRICES),
    "provider_limits": "anthropic 40",
    "prices": "\n".join(f"{model} {price}" for model, price in PRICES.items()),
    "callback_hosts": "ci.example.com",
}


def open_to_people(deployment):
    """This starts the first server. It gives the secrets by which people and scripts get in."""
    deployment.run("migrate")
    is_a_team = deployment.database.is_for_a_team
    if is_a_team:
        deployment.run(f"admin create {ADMINISTRATOR}", typed=PASSWORD)
    deployment.serve(deployment.run("token create ci").stdout.strip())
    deployment.browser.open("/team/policy")
    deployment.browser.post("/team/policy", **RULES)
    return {"tokens": _tokens(deployment), **(_members(deployment) if is_a_team else {})}


def _tokens(deployment):
    browser = deployment.browser
    viewer, revoked = (
        secret_on(browser.post("/team/tokens", name=name, role=role).text)
        for name, role in (("reader", "viewer"), ("lost", "editor"))
    )
    browser.post(browser.addresses_on("/team/tokens", r"/team/tokens/\d+/revoke")[-1])
    return {"editor": deployment.token, "viewer": viewer, "revoked": revoked}


def _members(deployment):
    browser = deployment.browser

    def invitation(name, role):
        return urlsplit(secret_on(browser.post("/team/members", name=name, role=role).text)).path

    for name, role in (("eve", "editor"), ("vic", "viewer"), ("zed", "editor")):
        join(deployment, invitation(name, role), name)
    browser.post(browser.addresses_on("/team/members", r"/team/members/\d+")[-1], role="none")
    return {
        "members": {ADMINISTRATOR: "administrator", "eve": "editor", "vic": "viewer", "zed": None},
        "editors_invitation": invitation("ian", "editor"),
    }


def join(deployment, invitation, name):
    browser = deployment.new_browser()
    browser.open(invitation)
    browser.post(invitation, username=name, password1=PASSWORD, password2=PASSWORD)
    return browser
