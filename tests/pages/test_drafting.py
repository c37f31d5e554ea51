"""From a skill with no tasks or trigger queries to a result, and with no text lost on the way."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from evals.engine.storage.versions import store_queries, store_skill, store_suite
from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import read_suite
from evals.formats.trigger_set import Query
from evals.models import Run, Skill, SuiteVersion
from tests.support import library, planted
from tests.support.forms import fields_on
from tests.support.prices import wait_for_the_price
from tests.support.runs import MODELS, work
from tests.support.stored_suite import TASKS, stored_suite

DRAFT = "unreviewed: true\ntasks:\n- id: a\n  prompt: Hi\n"


@pytest.fixture(autouse=True)
def _drafting(member, provider, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    provider.respond = library.acting


@pytest.fixture
def skill():
    return store_skill(planted.comparison().candidate).skill


def draft_of(skill, text=DRAFT):
    return store_suite(skill, read_suite(Bundle({"tasks.yaml": text.encode()})))


def press_the_main_button(page, label):
    button = page.locator("main .primary:visible").first
    expect(button).to_have_text(label)
    with page.expect_navigation():
        button.click()


def pay(page, label):
    wait_for_the_price(page)
    press_the_main_button(page, label)
    work()


def test_each_pages_main_button_leads_from_a_pasted_skill_to_a_verdict(visit, page):
    visit("/upload")
    page.locator("[data-drop=skill] summary").click()
    page.locator("[name=skill_text]").fill(planted.skill_text(quality=3))
    pay(page, "Draft tasks")
    expect(page.locator("h1")).to_contain_text("Drafted 20 tasks for greeter")
    press_the_main_button(page, "Read the tasks")
    expect(page.get_by_text("Do job 19.")).to_be_visible()
    press_the_main_button(page, "Accept the tasks and go on")
    pay(page, "Start run")
    expect(page.locator("h1")).to_contain_text("greeter helps")
    assert not Run.objects.get(kind="comparison").suite.unreviewed


def test_trigger_queries_are_drafted_edited_and_checked_as_plain_lines(skill, visit, page):
    visit(f"/skills/{skill.pk}/triggers")
    with page.expect_response(lambda response: response.request.method == "POST") as preview:
        page.locator("form.start").dispatch_event("chosen")
    assert "Error" not in preview.value.text()
    press_the_main_button(page, "Have a model draft the queries…")
    pay(page, "Draft queries")
    press_the_main_button(page, "Edit and check them")
    expect(page.get_by_label("Should load it")).to_have_value("He Greets")
    page.get_by_label("Should not load it").fill('No\n\nSay "no"')
    pay(page, "Save and check")
    expect(page.locator("h1")).to_contain_text("100% of the queries that should load it")
    assert [each.text for each in Skill.objects.get().trigger_set] == [
        "He Greets",
        "No",
        'Say "no"',
    ]


def test_leaving_the_suite_editor_asks_only_while_text_is_unsaved(visit, page):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    visit(f"/suites/{stored_suite().pk}/edit")
    page.get_by_label("tasks.yaml").fill(TASKS.replace("Hi", "Hello"))
    page.get_by_role("link", name="Cancel").click()
    # The edit is now out of sight, in a file that is no longer open.
    page.get_by_role("button", name="starting-files/a.txt").click()
    expect(page.get_by_label("starting-files/a.txt")).to_be_visible()
    page.get_by_role("link", name="Cancel").click()
    page.get_by_role("button", name="Save as a new revision").click()
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_text("Hello")).to_be_visible()
    assert asked == ["beforeunload"] * 2


def test_a_batch_of_drafts_leads_to_each_of_them(member):
    files = library.skill_files("one", tasks=0) | library.skill_files("two", tasks=0)
    zipped = zip_files({path: text.encode() for path, text in files.items()})
    fields = {"skill": SimpleUploadedFile("all.zip", zipped), "runs": 1, "action": "start"}
    address = member.post("/upload", MODELS | fields).url
    work()
    page = member.get(address).text
    assert "2 with drafted tasks" in page and page.count("Read the tasks") == 2


def test_accepting_a_draft_twice_makes_one_revision(member, skill):
    address = f"/suites/{draft_of(skill).pk}/edit"
    first, second = (member.post(address, {"seen": 1, "accept": ""}).url for _ in range(2))
    assert first == second and SuiteVersion.objects.count() == 2


def test_accepting_a_draft_does_not_displace_a_colleagues_edit_of_it(member, skill):
    address = f"/suites/{draft_of(skill).pk}/edit"
    member.post(address, {"text": DRAFT.replace("Hi", "Theirs")})
    assert "Nothing was saved" in member.post(address, {"seen": 1, "accept": ""}).text
    assert skill.suite_versions()[0].read().tasks[0].prompt == "Theirs"


def test_a_draft_whose_mark_cannot_be_taken_out_is_not_called_accepted(member, skill):
    draft = draft_of(skill, DRAFT.replace("true", "true  # Mine."))
    page = member.post(f"/suites/{draft.pk}/edit", {"accept": ""}, follow=True).text
    assert "still marked as a draft" in page and "Accepted" not in page


def test_saving_queries_keeps_the_lines_of_one_that_was_not_edited(member, skill):
    store_queries(skill, [Query(text="Fix:\n  x = 1", should_trigger=True)])
    address = f"/skills/{skill.pk}/triggers"
    member.post(address, fields_on(member.get(address)) | {"should_not": "No", "action": "save"})
    assert json.loads(member.get(f"{address}/download").content) == [
        {"query": "Fix:\n  x = 1", "should_trigger": True},
        {"query": "No", "should_trigger": False},
    ]


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ({"should": "Mine"}, "Other queries have been saved since"),
        ({"should": "Hi", "should_not": " Hi"}, "is in both lists"),
        ({"should": "\n"}, "Write at least one query"),
    ],
)
def test_queries_that_are_stale_at_odds_or_missing_replace_nothing(member, skill, typed, why):
    address = f"/skills/{skill.pk}/triggers"
    form = fields_on(member.get(address)) | {"action": "save"}
    assert [member.post(address, form | {"should": "Theirs"}).status_code for _ in "12"] == [
        302
    ] * 2
    assert why in member.post(address, form | typed).text
    assert [each.text for each in Skill.objects.get().trigger_set] == ["Theirs"]
