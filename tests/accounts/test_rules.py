from evals.models import Policy, Spend
from evals.models.spending import this_month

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
