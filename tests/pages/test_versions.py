"""What the pages show and offer after a sequence of edits and runs."""

import re

from playwright.sync_api import expect

from evals.models import Policy, Run, Skill
from tests.support import planted
from tests.support.fake_provider import Fail
from tests.support.forms import fields_on
from tests.support.planted import comparison
from tests.support.runs import FLAGS, MODELS, evaluate, work

HTMX = {"HX-Request": "true"}
FORM = MODELS | {"runs": 1}


def test_an_edit_is_undone_and_redone_in_the_browser(project, provider, page):
    provider.respond = planted.acting()
    project.report(project.skill(quality=3), *FLAGS, "--runs", 2)
    project.report(project.skill(quality=1), *FLAGS, "--branch", "pr-7")
    page.goto(project.serve()[1])
    page.get_by_role("link", name="greeter").click()

    def save(text):
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("SKILL.md").fill(text)
        page.get_by_role("button", name="Save only").click()

    expect(page.get_by_role("link", name="Measure v1")).to_be_visible()
    save(planted.skill_text(quality=-3))
    expect(page.get_by_text("The current version, v3, is not measured")).to_be_visible()
    save(planted.skill_text(quality=3))
    expect(page.get_by_role("link", name="Measure v1")).to_be_visible()
    page.get_by_role("button", name="Make v2 current").click()
    expect(page.get_by_role("link", name="Measure v2")).to_be_visible()


def test_two_nameless_skills_are_each_asked_for_a_name_in_the_browser(project, provider, page):
    page.goto(project.serve()[1])
    upload = f"{page.url}upload?starter"
    for name in ("poems", "taxes"):
        page.goto(upload)
        page.locator("[name=skill_text]").fill(f"All about {name}.")
        expect(page.locator("#preview")).to_contain_text("has no name of its own")
        page.get_by_label("Name", exact=True).fill(name)
        expect(page.locator("#preview")).to_contain_text(f"{name} (to be v1)")
        page.get_by_role("button", name="Save without running").click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_measuring_an_old_version_from_its_page_does_not_make_it_current(member):
    old, new = (evaluate(comparison(body=body)).run for body in ("", "New."))
    address = f"/skills/{old.candidate.skill_id}/versions/1/measure"
    member.post(address, FORM | {"suite": old.suite_id, "action": "start"})
    assert (Run.objects.count(), Skill.objects.get().current) == (3, new.candidate)


def test_an_edit_does_not_replace_a_version_that_its_author_has_not_seen(member):
    address = f"/skills/{evaluate().run.candidate.skill_id}/versions/1/edit"
    save = FORM | {"action": "save", "current_when_opened": 1}
    member.post(address, save | {"text": planted.skill_text(body="Theirs.")})
    mine = save | {"text": planted.skill_text(body="Mine.")}
    refusal = member.post(address, mine).text
    assert "v2 has become current" in refusal and "Mine." in refusal
    member.post(address, mine | {"overrule": "on"})
    assert Skill.objects.get().current.number == 3


def test_every_run_of_a_long_history_and_every_loss_can_be_reached(member):
    runs = [evaluate(comparison(1, body=str(n)), judge_orders="one").run for n in range(12)]
    loss = evaluate(comparison(quality=-2, baseline={"body": "11"}), runs=2).run
    address = f"/skills/{loss.candidate.skill_id}"
    newest, older = member.get(address).text, member.get(f"{address}?history=2").text
    shown = [set(re.findall(r'/runs/(\w+)/tasks/0"', page)) for page in (newest, older)]
    assert shown == [{run.id for run in part} for part in (runs[2:], runs[:2])]
    assert "10 of 12 runs" in newest and "v13 against v12" in newest


def test_by_model_has_a_column_for_each_of_many_models(member):
    for number in range(7):
        evaluate(comparison(1), model=f"gpt-{number}", judge_orders="one")
    assert len(re.findall('data-label="gpt-', member.get("/portfolio/models").text)) == 7


def test_a_failed_rerun_does_not_hide_the_result_of_two_versions(member, provider):
    versus = comparison(quality=3, baseline={"quality": 0})
    good = evaluate(versus, runs=2).run
    provider.respond = lambda seen: Fail(400, "too-long")
    evaluate(versus, fresh=True)
    page = member.get(f"/skills/{good.candidate.skill_id}/compare").text
    assert "v2 beats greeter v1" in page and "A later run" in page


def test_before_and_after_follow_time_from_either_run(member):
    older, newer = (evaluate(comparison(quality=quality)).run for quality in (3, 0))
    page = member.get(f"/runs/{older.id}/compare?with={newer.id}").text
    assert re.findall(r'(Before|After):\s*<a href="/runs/(\w+)', page) == [
        ("Before", older.id),
        ("After", newer.id),
    ]
    assert re.findall(r'/runs/(\w+)/tasks/0"', page) == [older.id, newer.id]


def test_the_preview_names_the_stored_suite_and_baseline_and_an_archived_skill(member):
    member.post(f"/skills/{evaluate().run.candidate.skill_id}/archive")
    fields = {"skill_text": planted.skill_text(body="New."), "against": "previous"}
    preview = member.post("/upload", FORM | fields, headers=HTMX).text
    assert "its stored suite “tasks” (revision 1), of 6 tasks, against v1" in preview
    assert "greeter is archived" in preview


def test_a_form_does_not_inherit_a_model_that_was_only_tried(member, provider):
    skill_id = evaluate().run.candidate.skill_id
    evaluate(model="gpt-6-sol")
    provider.respond = lambda seen: Fail(404, "unknown-model")
    evaluate(model="gpt-6-lunna")
    page = member.get(f"/skills/{skill_id}/versions/1/measure")
    assert "gpt-6-luna" in fields_on(page).values()


def test_a_cost_limit_may_have_a_dollar_sign(member):
    fields = {"skill_text": planted.skill_text(), "suite_text": planted.suite_text()}
    member.post("/upload", FORM | fields | {"max_cost": "$0.30", "action": "start"})
    assert float(Run.objects.get().max_cost) == 0.3


def test_with_few_models_allowed_a_run_and_a_remeasure_each_have_a_judge(member):
    evaluate()
    Policy(pk=1, allowed_models=["openai:gpt-6-sol"]).save()
    start = {"model": "gpt-6-sol", "runs": 1, "action": "start"}
    assert "Judge: gpt-6.1-terra is not allowed" in member.post("/portfolio/remeasure", start).text
    member.post("/portfolio/remeasure", start | {"judge_model": "gpt-6-sol"})
    member.post("/upload", start | {"skill_text": planted.skill_text(body="New.")})
    work()
    assert Run.objects.done().filter(judge="openai:gpt-6-sol").count() == 2


def test_each_list_shows_only_the_chosen_project(member):
    for name in ("alpha", "beta"):
        fields = {"skill_text": planted.skill_text(name), "suite_text": planted.suite_text(1)}
        member.post("/upload", FORM | fields | {"project_name": f"of/{name[0]}", "action": "start"})
    work()
    for address in ("/", "/runs", "/portfolio/models", "/portfolio/export", "/team/spend"):
        page = member.get(f"{address}?project=of/a").text
        assert ("alpha" in page, "beta" in page) == (True, False), address


def test_a_task_with_only_a_number_shows_its_prompt_in_the_grid(member):
    run = evaluate(comparison([{"id": "1", "prompt": "Name a colour."}])).run
    assert "Name a colour." in member.get(f"/skills/{run.candidate.skill_id}").text
