"""Nothing is spent by surprise."""

import pytest
from playwright.sync_api import expect

from evals import services
from evals.engine.runs import control
from evals.kinds.comparison.planning.request import comparison_request
from evals.models import Policy, Run, Spend
from evals.models.spending import this_month
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.services import Origin
from tests.support import planted
from tests.support.forms import fields_on
from tests.support.prices import wait_for_the_price
from tests.support.runs import MODELS, evaluate, start_work, summary_of, work

OTHER_MODEL = "gpt-6.1-terra"


def request_for(name="greeter", **options):
    return comparison_request(
        planted.comparison(2, name=name), Options(**MODELS, **options), Rules()
    )


@pytest.fixture
def unproven(member):
    evaluate(planted.comparison(3, quality=1), max_cost=5)
    return Run.objects.with_names().get()


def test_nothing_starts_until_its_price_has_been_on_the_screen(unproven, visit, page):
    measure = f"/skills/{unproven.candidate.skill_id}/versions/1/measure"
    visit(measure)
    wait_for_the_price(page)
    model, preview = page.get_by_label("Model", exact=True), page.locator("#preview")
    model.select_option(OTHER_MODEL)
    model.press("Enter")
    expect(preview).to_contain_text(f"{OTHER_MODEL} answers")

    # The click comes while the new price is on its way, and is sent only after that has arrived.
    wait_for_the_price(page)
    held = []
    page.route(f"**{measure}", lambda route: held.append(route), times=1)
    with page.expect_request(f"**{measure}"):
        page.get_by_label("Rounds").select_option("3")
    page.locator("[value=start]").click()
    page.wait_for_timeout(50)
    held[0].continue_()
    expect(preview).to_contain_text("Nothing has started yet")
    start = page.locator("[value=start]")
    start.dispatch_event("click", {"detail": 2})
    assert start.is_enabled()

    page.locator("[value=start]").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    visit("/runs")
    expect(page.locator("tbody tr")).to_have_count(2)


def test_chosen_rounds_are_added_and_a_cancel_brings_the_verdict_back(unproven, visit, page):
    visit(f"/runs/{unproven.id}")
    verdict = page.get_by_role("heading", level=1).inner_text()
    expect(page.get_by_label("Cost limit in USD")).to_have_value("5")
    page.get_by_label("Rounds to add").select_option("2")
    page.get_by_label("Cost limit in USD").press("Enter")
    page.get_by_role("button", name="Add rounds").click()
    expect(page.get_by_text("3 tasks × 3 rounds")).to_be_visible()
    page.locator("#task-0 > summary").click()
    expect(page.locator("#task-0")).to_contain_text("Round 3: pending")

    # Somebody else cancels, and the open task must follow.
    other_tab = page.context.request
    token = page.locator("#steer [name=csrfmiddlewaretoken]").input_value()
    cancel = {"action": "cancel", "csrfmiddlewaretoken": token}
    other_tab.post(page.url.replace("/runs/", "/steer/"), form=cancel)
    expect(page.get_by_role("heading", level=1)).to_have_text(verdict)
    expect(page.locator("#task-0")).not_to_contain_text("pending")


@pytest.mark.parametrize(
    ("sent", "limit"), [({}, 5), ({"max_cost": "7"}, 7), ({"max_cost": ""}, None)]
)
def test_added_rounds_change_the_cost_limit_only_as_asked(unproven, member, sent, limit):
    member.post(f"/steer/{unproven.id}", {"action": "add-rounds", "rounds": 2, **sent})
    assert Run.objects.values_list("rounds", "max_cost").get() == (3, limit)


def test_an_old_page_adds_no_rounds_to_those_that_were_added_since(unproven, member):
    sent = fields_on(member.get(f"/runs/{unproven.id}")) | {"action": "add-rounds", "rounds": 1}
    member.post(f"/steer/{unproven.id}", sent | {"max_cost": 7})
    work()
    assert "Nothing was started" in member.post(f"/steer/{unproven.id}", sent, follow=True).text
    assert Run.objects.values_list("rounds", "max_cost").get() == (2, 7)


def test_an_old_page_does_not_put_a_limit_back(member):
    run = evaluate(max_cost=0.0001).run
    sent = fields_on(member.get(f"/runs/{run.id}")) | {"action": "resume"}
    member.post(f"/steer/{run.id}", sent | {"max_cost": 0.0002})
    work()
    assert "Nothing was started" in member.post(f"/steer/{run.id}", sent, follow=True).text
    assert float(Run.objects.get().max_cost) == 0.0002


@pytest.mark.parametrize(("runs", "goes_on"), [("auto", True), (1, False)])
def test_a_retry_says_whether_it_may_buy_more_rounds(member, provider, runs, goes_on):
    provider.respond = planted.acting(judge=lambda seen: "Unusable.")
    page = member.get(f"/runs/{evaluate(planted.comparison(1), runs=runs).run.id}").text
    assert ("further rounds" in page, "only for what failed" in page) == (goes_on, not goes_on)


@pytest.mark.parametrize(("sent", "is_lifted"), [({}, False), ({"max_cost": ""}, True)])
def test_resuming_lifts_the_limit_only_if_its_field_was_emptied(member, sent, is_lifted):
    run = evaluate(max_cost=0.0001).run
    member.post(f"/steer/{run.id}", {"action": "resume", **sent})
    assert (Run.objects.get().max_cost is None) == is_lifted


def test_whoever_adds_rounds_is_charged_and_not_the_share_kept_for_ci(member):
    run = evaluate(planted.comparison(3), origin=Origin(started_by="ci", from_ci=True)).run
    member.post(f"/steer/{run.id}", {"action": "add-rounds", "rounds": 2})
    work()
    booked = Spend.objects.values_list("person", "from_ci", "calls")
    assert set(booked) == {("ci", True, 12), ("lead", False, 24)}
    assert Run.objects.get().started_by == "ci"


def test_a_projects_spend_is_its_own(member):
    for project, cost in (("web", 3), ("app", 4)):
        Spend.objects.create(month=this_month(), project=project, cost=cost)

    assert "$3.00 spent on web this month" in member.get("/team/spend?project=web").text


def test_a_refused_request_for_rounds_leaves_the_limit(unproven, member):
    member.post(f"/steer/{unproven.id}", {"action": "add-rounds", "rounds": 100, "max_cost": ""})
    assert Run.objects.values_list("rounds", "max_cost").get() == (1, 5)


def test_a_preview_warns_of_the_limit_and_of_what_is_left_of_the_budget(member):
    def overruns(**options):
        return " ".join(services.preview(Work.single(request_for(**options))).overruns)

    Policy.objects.create(pk=1, monthly_budget=100)
    assert overruns(max_cost=50) == ""
    assert "The cost limit is $0.0001, but one call reserves" in overruns(max_cost=0.0001)
    Spend.objects.create(month=this_month(), skill="other", cost=100)
    assert "budget of $100.00 has $0.00 left" in overruns()


def test_a_paused_batch_quotes_the_budget_as_it_is_now_and_has_failed_no_gate(member):
    Policy.objects.create(pk=1, monthly_budget=0)
    requests = [request_for(name, gate="block-harm") for name in "ab"]
    address = f"/batches/{start_work(Work(requests), Origin()).id}"
    work()
    page = member.get(address).text
    assert "budget of $0.00" in page and "Gate failed" not in page
    Policy.objects.update(monthly_budget=50)
    page = member.get(address).text
    assert "budget of $50.00 has $50.00 left now" in page and "budget of $0.00" not in page


def test_cancelling_a_batch_keeps_the_verdict_of_a_run_that_had_one(member):
    batch = start_work(Work([request_for(name) for name in "ab"]), Origin())
    reopened, paused = batch.all_runs()
    control.pause(paused, "Later.")
    work()
    services.add_rounds(reopened, 1, None)
    control.cancel(batch, "No.")
    assert [summary_of(run).run.status for run in (reopened, paused)] == ["done", "cancelled"]
