"""Every fix that a page names is a control on that page."""

import json
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from evals.engine.runs import control
from evals.engine.storage.versions import store_skill, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.formats.trigger_set import Query
from evals.kinds.comparison.planning.request import Comparison, comparison_request
from evals.kinds.triggers.plan import triggers_request
from evals.models import Batch, Policy, Run
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import SkippedSkill, Work
from evals.services import Origin
from skilleval_web.accounts.models import Role
from tests.support import library, planted
from tests.support.fake_provider import Fail, Say
from tests.support.forms import fields_on
from tests.support.model_picker import choose_models, type_a_model
from tests.support.planted import acting
from tests.support.prices import wait_for_the_price
from tests.support.runs import MODELS, evaluate, start, start_run, start_work, work

EXAMPLE = Path(__file__).parents[2] / "examples/python-coding"
HTMX = {"HX-Request": "true"}
SCRIPTED = {"SKILL.md": planted.skill_text(body="Run scripts/greet.py."), "scripts/greet.py": "1"}
TESTED = "tasks:\n  - id: a\n    prompt: Fix it.\n    verify: {command: 'true'}\n"


def run_again(client, job, **changes):
    address = f"/again/{job.id}"
    sent = fields_on(client.get(address)) | {"action": "start"} | changes
    del sent["shown_price"]
    return client.post(address, sent)


@pytest.fixture
def with_a_script(member):
    uploads = [SimpleUploadedFile("file", text.encode()) for text in SCRIPTED.values()]
    fields = {"skill": uploads, "skill_paths": json.dumps(list(SCRIPTED)), "action": "start"}
    member.post("/upload", MODELS | fields | {"suite_text": planted.suite_text(), "runs": "1"})
    work()
    return Run.objects.get()


def test_an_administrator_allows_a_program_and_the_files_stay_chosen(visit, page):
    sent = []
    visit("/upload")
    expect(page.get_by_label("Model", exact=True)).to_be_hidden()
    page.get_by_label("Choose a folder: skill").set_input_files(EXAMPLE)
    choose_models(page)
    expect(page.locator("#preview")).to_contain_text("skill-bench.json is left out")
    wait_for_the_price(page)
    page.on("request", lambda request: sent.append(request.post_data_buffer or b""))
    page.get_by_role("button", name="Allow python3").click()
    expect(page.locator("#denied")).to_have_count(0)
    assert not any(b"max_execution_time" in body for body in sent)
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("main")).to_contain_text("careful-fixes")


def test_a_blind_spots_button_leads_to_a_run_without_it(with_a_script, visit, page):
    visit(f"/runs/{with_a_script.id}")
    expect(page.locator("#blind-spots")).to_contain_text("allow python3")
    page.get_by_role("link", name="Run again with this fix").click()
    expect(page.get_by_label("Runner")).to_have_value("agent")
    page.get_by_role("button", name="Allow python3").click()
    expect(page.locator("#denied")).to_have_count(0)
    expect(page.locator("#preview")).not_to_contain_text("Blind spot")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("main")).to_contain_text("as an agent")


@pytest.fixture
def mistyped(member, provider):
    provider.respond = lambda _: Fail(404)
    return evaluate(model="gpt-6-lunar").run


def test_a_mistyped_model_is_corrected_and_run_again(mistyped, visit, page):
    visit(f"/runs/{mistyped.id}")
    page.get_by_role("link", name="Run again").click()
    expect(page.locator("[name=model_typed]")).to_have_value("gpt-6-lunar")
    type_a_model(page, "model", MODELS["model"])
    wait_for_the_price(page)
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("main")).to_contain_text(f"answered by {MODELS['model']},")


def test_a_cancelled_run_starts_again_with_every_setting_that_it_had(member):
    chosen = {"runs": 4, "seed": 7, "judge_orders": "one", "gate": "block-harm", "max_cost": 3}
    run = start(planted.comparison(3, {"quality": 1}), task=["t1", "t2"], **chosen)
    control.cancel(run, "No.")
    run_again(member, run)
    again = Run.objects.exclude(pk=run.pk).get()
    assert again.plan.options.model_dump() == run.plan.options.model_dump()
    assert (again.candidate, again.baseline, again.suite) == (
        run.candidate,
        run.baseline,
        run.suite,
    )


def test_a_trigger_check_starts_again_on_its_own_page_with_its_model(member):
    skill, queries = planted.comparison().candidate, [Query(text="Greet me", should_trigger=True)]
    run = start_run(triggers_request(skill, queries, [], Options(model="gpt-6-lunar")), Origin())
    page = member.get(f"/again/{run.id}", follow=True)
    assert "/triggers?" in page.redirect_chain[0][0]
    assert fields_on(page)["model_typed"] == "gpt-6-lunar"


def test_a_run_again_takes_the_suite_as_it_was_edited_and_leaves_the_current_version(member):
    run = evaluate(planted.comparison(2)).run
    newer = store_skill(planted.comparison(quality=5).candidate)
    edited = store_suite(newer.skill, planted.comparison(3).suite)
    run_again(member, run)
    again = Run.objects.exclude(pk=run.pk).get()
    assert (again.candidate, again.suite) == (run.candidate, edited)
    assert again.candidate.skill.current == newer


def test_a_batch_starts_again_whole_on_another_model(member):
    options = Options(**MODELS | {"model": "gpt-6-lunar"})
    requests = [comparison_request(planted.comparison(name=n), options, Rules()) for n in "ab"]
    control.cancel(batch := start_work(Work(requests), Origin()), "No.")
    run_again(member, batch, model=MODELS["model"])
    again = Batch.objects.exclude(pk=batch.pk).get().all_runs()
    assert sorted((each.skill_name, each.model) for each in again) == [
        (name, f"openai:{MODELS['model']}") for name in "ab"
    ]


def test_each_run_of_a_batch_keeps_its_own_settings_and_gets_only_its_own_fix(member):
    scripted = read_skill(Bundle({name: text.encode() for name, text in SCRIPTED.items()}))
    requests = [
        comparison_request(comparison, Options(**MODELS, max_tokens=limit), Rules())
        for comparison, limit in (
            (Comparison(scripted, planted.comparison(1).suite), 700),
            (planted.comparison(1, name="plain"), 900),
        )
    ]
    batch = start_work(Work(requests), Origin())
    work()
    run_again(member, batch)
    again = Batch.objects.exclude(pk=batch.pk).get().all_runs()
    assert {(r.skill_name, r.plan.options.runner, r.plan.max_tokens) for r in again} == {
        ("greeter", "agent", 700),
        ("plain", None, 900),
    }


def test_a_batch_run_again_measures_a_skill_that_has_got_tasks_since(member):
    request = comparison_request(planted.comparison(1), Options(**MODELS), Rules())
    bare = SkippedSkill(skill="bare", status="not-measured", reason="It has no suite.")
    control.cancel(batch := start_work(Work([request], [bare]), Origin()), "No.")
    since = planted.comparison(1, name="bare")
    store_suite(store_skill(since.candidate).skill, since.suite)
    run_again(member, batch)
    again = Batch.objects.exclude(pk=batch.pk).get()
    assert ({run.skill_name for run in again.all_runs()}, again.skipped) == (
        {"greeter", "bare"},
        [],
    )


def test_a_batch_run_again_takes_a_skill_as_it_has_been_mended_since(member):
    request = comparison_request(planted.comparison(1), Options(**MODELS), Rules())
    control.cancel(batch := start_work(Work([request]), Origin()), "No.")
    mended = store_skill(planted.comparison(1, quality=5).candidate)
    assert "takes the current version, v2" in member.get(f"/again/{batch.id}").text
    run_again(member, batch)
    assert Run.objects.exclude(batch=batch).get().candidate == mended


def test_a_second_draft_is_a_new_one_and_its_warning_leads_to_it(member, provider):
    provider.respond = library.acting
    skill = store_skill(planted.comparison(1).candidate).skill
    address = f"/skills/{skill.pk}/draft"
    for _ in range(2):
        sent = fields_on(member.get(address)) | {"action": "start", "model": MODELS["model"]}
        del sent["shown_price"]
        before = len(provider.requests)
        member.post(address, sent)
        work()
        assert len(provider.requests) > before
    measure = f"/skills/{skill.pk}/versions/1/measure"
    preview = member.post(measure, fields_on(member.get(measure)), headers={"HX-Request": "true"})
    assert f'href="/suites/{skill.suite_versions()[0].pk}"' in preview.text
    assert "Read and accept it" in preview.text


def test_a_partial_run_also_takes_the_edited_suite(member):
    run = evaluate(planted.comparison(2), task=["t1"]).run
    edited = store_suite(run.candidate.skill, planted.comparison(3).suite)
    assert fields_on(member.get(f"/again/{run.id}"))["suite"] == str(edited.pk)


@pytest.mark.parametrize("runner", ["chat", "agent"])
def test_a_skill_that_lost_by_being_cut_off_is_offered_more_room_and_is_not_retired(
    member, provider, runner
):
    provider.respond = acting(
        lambda seen: Say(
            planted.answer(seen), stop="cut-off" if "QUAL" in seen.system else "finished"
        )
    )
    run = evaluate(planted.comparison(12, quality=-3), max_tokens=500, runner=runner).run
    assert (run.verdict, [each.kind for each in run.blind_spots]) == ("hurts", ["cut-off"])
    assert fields_on(member.get(f"/again/{run.id}"))["max_tokens"] == "1000"
    assert "Retire" not in member.get(f"/skills/{run.candidate.skill_id}").text


def test_a_failure_leaves_the_portfolio_once_it_has_been_run_again(mistyped, member):
    assert "gpt-6-lunar" in member.get("/").text
    run_again(member, mistyped, model=MODELS["model"])
    assert "gpt-6-lunar" not in member.get("/").text


def test_an_editor_is_told_all_that_the_rules_deny_and_gets_no_button(member):
    member.user.role = Role.EDITOR
    member.user.save()
    pasted = {
        "skill_text": planted.skill_text(body="Run `npm test` and `curl x`."),
        "suite_text": TESTED,
    }
    preview = member.post("/upload", MODELS | pasted | {"runs": "1"}, headers=HTMX).text
    assert "hidden tests and set-up may not run" in preview and "<code>npm</code>" in preview
    assert "<code>curl</code> is a network tool" in preview
    assert "Allow npm" not in preview and "hx-post" not in preview


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ("allowed_commands", "curl"),
        ("allowed_commands", ""),
        ("allowed_hosts", "*"),
        ("allows_builds", "x"),
        ("monthly_budget", ""),
    ],
)
def test_a_preview_cannot_allow_what_it_would_never_offer(member, rule, name):
    assert member.post("/team/policy/allow", {"rule": rule, "allowed": name}).status_code == 400
    assert not Policy.objects.exists()


def test_allowing_twice_adds_one_line_and_keeps_the_other_rules(member):
    Policy.objects.create(pk=1, allowed_commands=["git"], monthly_budget=5)
    for _ in range(2):
        member.post("/team/policy/allow", {"rule": "allowed_commands", "allowed": "node"})
    assert Policy.objects.values_list("allowed_commands", "monthly_budget").get() == (
        ["git", "node"],
        5,
    )


def test_the_list_of_models_holds_only_those_that_the_rules_allow(member):
    Policy.objects.create(pk=1, allowed_models=["openai:gpt-6-luna"], main_model="openai:gpt-old")
    page = member.get("/upload")
    assert fields_on(page)["model"] == "gpt-6-luna"
    assert "Another model" not in page.text and "gpt-6.1-terra" not in page.text


def test_a_model_joins_the_list_once_it_has_answered(member, provider):
    provider.respond = acting(lambda s: Fail(404) if "lunar" in s.model else planted.answer(s))
    for model in ("gpt-6-lunar", "gpt-6-luna"):
        evaluate(model=model)
    page = member.get("/upload").text
    assert 'value="gpt-6-luna"' in page and "lunar" not in page
