import re
from decimal import Decimal

from evals import services
from evals.models import Policy, Spend
from evals.models.spending import this_month
from tests.support.forms import fields_on

RULES = {
    "monthly_budget": "50",
    "allowed_models": "claude-haiku-4-5\r\n\r\nopenai:mine",
    "provider_limits": "anthropic 20",
    "prices": "openai:mine 1.5 6",
    "callback_hosts": "CI.example.com:8443",
}


def test_an_administrator_sets_the_rules_and_sees_them_again(signed_in, provider):
    administrator = signed_in("administrator")
    assert administrator.post("/team/policy", RULES).status_code == 302
    policy = Policy.current()
    assert policy.allowed_models == ["anthropic:claude-haiku-4-5", "openai:mine"]
    assert (policy.provider_limits, policy.monthly_budget) == ({"anthropic": 20}, 50)
    assert policy.callback_hosts == ["ci.example.com:8443"]
    page = administrator.get("/team/policy").text
    assert "openai:mine 1.5 6" in page and "dummy-" not in page


def test_a_wrong_rule_names_its_line_and_keeps_what_was_typed(signed_in):
    typed = RULES | {"provider_limits": "anthropic 20\nopenai lots"}
    page = signed_in("administrator").post("/team/policy", typed).text
    assert "Line 2: Enter a whole number" in page and "openai lots" in page
    assert not Policy.objects.exists()


def test_spend_is_shown_by_month_skill_and_person(signed_in):
    for month, skill, person, cost in (
        (this_month(), "alpha", "viewer", 1),
        (this_month(), "beta", "viewer", 2),
        ("2020-01-01", "gamma", "editor", 4),
    ):
        Spend.objects.create(month=month, skill=skill, person=person, cost=cost)
    viewer = signed_in("viewer")
    page = viewer.get("/team/spend").context
    assert [row["usd"] for row in page["months"]] == [3, 4]
    assert [(row["skill"], row["usd"]) for row in page["by_skill"]] == [("beta", 2), ("alpha", 1)]
    assert [(row["person"], row["usd"]) for row in page["by_person"]] == [("viewer", 3)]
    assert "gamma" in viewer.get("/team/spend?month=2020-01").text


def test_dollar_signs_and_commas_are_read_as_meant(signed_in):
    typed = {
        "monthly_budget": "$0.30",
        "allowed_models": "openai:a,openai:b, openai:c",
        "prices": "openai:a $1.50 $6 0.15",
    }
    signed_in("administrator").post("/team/policy", typed)
    policy = Policy.current()
    assert (policy.monthly_budget, policy.prices) == (
        Decimal("0.30"),
        {"openai:a": ["1.50", "6", "0.15"]},
    )
    assert policy.allowed_models == ["openai:a", "openai:b", "openai:c"]


def test_a_stale_save_is_refused_and_the_next_keeps_both_peoples_changes(signed_in):
    client = signed_in("administrator")
    opened = fields_on(client.get("/team/policy"))
    client.post("/team/policy", opened | RULES | {"allows_clients": "on"})
    refused = client.post("/team/policy", opened | {"evidence_days": "9", "monthly_budget": "7"})
    assert "Monthly budget: now 50.00. Saving again replaces" in refused.text
    assert Policy.current().evidence_days is None
    client.post("/team/policy", fields_on(refused))
    policy = Policy.current()
    assert (policy.evidence_days, policy.monthly_budget, policy.allows_clients) == (9, 7, True)
    assert len(policy.allowed_models) == 2


def test_a_stale_save_does_not_untick_or_retick_a_rule(signed_in):
    Policy.objects.create(pk=1, allows_builds=True)
    client = signed_in("administrator")
    opened = fields_on(client.get("/team/policy"))
    Policy.objects.update(allows_builds=False)
    client.post("/team/policy", fields_on(client.post("/team/policy", opened)))
    assert not Policy.current().allows_builds


def test_a_typed_webhook_outlives_an_error_and_a_stored_one_is_never_shown(signed_in):
    client = signed_in("administrator")
    opened = fields_on(client.get("/team/policy"))
    typed = {"new_webhook": "https://hooks.example/private", "monthly_budget": "lots"}
    wrong = client.post("/team/policy", opened | typed)
    client.post("/team/policy", fields_on(wrong) | {"monthly_budget": "5"})
    assert Policy.current().alert_webhook == typed["new_webhook"]
    stale = client.post("/team/policy", opened).text
    assert "Alert webhook: changed" in stale
    assert "hooks.example" not in stale + client.get("/team/policy").text


def test_the_teams_model_is_neither_touched_by_a_save_nor_a_reason_to_refuse_it(signed_in):
    client = signed_in("administrator")
    opened = fields_on(client.get("/team/policy"))
    Policy.objects.create(pk=1, main_model="openai:chosen")
    assert client.post("/team/policy", opened | RULES).status_code == 302
    assert Policy.current().main_model == "openai:chosen"


def test_a_mistyped_model_gets_a_warning_and_is_not_the_default(signed_in, provider):
    typed = RULES | {"allowed_models": "claude-sonet-4-6, openai:mine, claude-haiku-4-5"}
    page = signed_in("administrator").post("/team/policy", typed, follow=True).text
    assert re.findall(r"No price list knows\s+<b>(.*)</b>", page) == ["claude-sonet-4-6"]
    assert services.offered_models() == ["openai:mine", "claude-haiku-4-5", "claude-sonet-4-6"]
