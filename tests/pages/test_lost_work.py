"""Sequences in a real browser that must lose nothing."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from playwright.sync_api import expect

from evals.formats.files.archive import zip_files
from evals.models import Policy, Review, Run, Suite
from skilleval_web.accounts.models import Token, User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
from tests.support import planted
from tests.support.forms import fields_on
from tests.support.model_picker import choose_models
from tests.support.runs import evaluate
from tests.support.stored_suite import TASKS, stored_suite

PASSWORD = "a long pass phrase"


@pytest.fixture
def _database_beside_playwright(monkeypatch):
    """Playwright keeps an event loop in this thread, which Django takes for asynchronous code."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")


@pytest.fixture
def tab(_database_beside_playwright, member, live_server, settings, page):
    """A team's administrator is signed in. `tab.open` takes a path."""
    settings.IS_TEAM = True
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    cookie = {"name": settings.SESSION_COOKIE_NAME, "url": live_server.url}
    member.user.set_password(PASSWORD)
    member.user.save()
    browsers = Client()
    browsers.force_login(member.user, PASSWORD_BACKEND)
    page.context.add_cookies([cookie | {"value": browsers.session.session_key}])
    page.open = lambda path: page.goto(live_server.url + path)
    return page


def sign_in(page):
    page.get_by_label("Username").fill("lead")
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_navigation():
        press(page, "Sign in")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_rules_keep_what_was_typed_through_every_refusal(tab, live_server):
    tab.open("/team/policy")
    tab.get_by_label("Monthly budget").fill("lots")
    tab.get_by_label("Alert webhook").fill("https://hooks.example/x")
    press(tab, "Save")
    expect(tab.get_by_text("Enter a number.")).to_be_in_viewport()

    tab.get_by_label("Monthly budget").fill("$0.30")
    Policy.objects.create(pk=1, allowed_models=["openai:theirs"])
    press(tab, "Save")
    expect(tab.get_by_text("Nothing was saved")).to_be_in_viewport()

    Session.objects.all().delete()
    press(tab, "Save")
    expect(tab.get_by_text("You are signed out")).to_be_in_viewport()
    # These requests share the browser's cookies, as another tab would.
    token = tab.locator("#rules [name=csrfmiddlewaretoken]").input_value()
    form = {"username": "lead", "password": PASSWORD, "csrfmiddlewaretoken": token}
    assert tab.request.post(f"{live_server.url}/sign-in", form=form).ok
    press(tab, "Save")
    expect(tab.get_by_text("Saved.")).to_be_in_viewport()
    policy = Policy.current()
    assert (str(policy.monthly_budget), policy.allowed_models) == ("0.30", ["openai:theirs"])
    assert policy.alert_webhook == "https://hooks.example/x"


def test_the_suite_editor_keeps_typing_across_files_and_a_refused_save(tab, member):
    first = stored_suite()
    tab.open(f"/suites/{first.pk}/edit")
    tab.get_by_label("tasks.yaml").fill(TASKS.replace("Hi", "Hello"))
    press(tab, "starting-files/a.txt")
    tab.get_by_label("starting-files/a.txt").fill('\n"Mine" <b>\n')
    press(tab, "tasks.yaml (edited)")
    expect(tab.get_by_label("tasks.yaml")).to_have_value(TASKS.replace("Hi", "Hello"))

    member.force_login(member.user, PASSWORD_BACKEND)
    member.post(f"/suites/{first.pk}/edit?file=starting-files/b.txt", {"text": "Theirs"})
    press(tab, "Save as a new revision")
    expect(tab.get_by_text("Nothing was saved")).to_be_in_viewport()
    expect(tab.locator(".diff")).to_contain_text("+Theirs")
    press(tab, "Save as a new revision")
    expect(tab.get_by_text("Saved as")).to_be_visible()
    assert Suite.objects.get().current.files() == {
        "tasks.yaml": TASKS.replace("Hi", "Hello").encode(),
        "starting-files/a.txt": b'\n"Mine" <b>\n',
        "starting-files/b.txt": b"Theirs",
    }


def test_a_second_save_of_one_file_is_refused_once_and_says_what_it_would_replace(member):
    address = f"/suites/{stored_suite().pk}/edit?file=starting-files/a.txt"
    form = fields_on(member.get(address))
    # The same save twice, as from a double click, is no clash.
    assert [member.post(address, form | {"text": "First"}).status_code for _ in "12"] == [302] * 2
    refused = member.post(address, form | {"text": "Second"})
    assert "It changes starting-files/a.txt too" in refused.text
    assert Suite.objects.get().current.files()["starting-files/a.txt"] == b"First"
    member.post(re.search(r'hx-post="(.*?)"', refused.text)[1], fields_on(refused))
    assert Suite.objects.get().current.files()["starting-files/a.txt"] == b"Second"


def test_a_plain_forms_error_is_brought_into_view(tab):
    tab.set_viewport_size({"width": 375, "height": 300})
    tab.open("/team/password")
    tab.get_by_label("Old password").fill(PASSWORD)
    tab.locator("[name=new_password1]").fill("one long phrase")
    tab.locator("[name=new_password2]").fill("another long phrase")
    press(tab, "Change password")
    expect(tab.locator(".errorlist")).to_be_in_viewport()


def test_a_broken_zip_shows_its_error_and_is_read_again_once_mended(tab, tmp_path):
    def choose(suite):
        files = {"SKILL.md": planted.skill_text(), "tasks.yaml": suite}
        zipped = tmp_path / "greeter.zip"
        zipped.write_bytes(zip_files({path: text.encode() for path, text in files.items()}))
        tab.get_by_label("Choose files: skill").set_input_files(zipped)

    tab.open("/upload")
    choose("tasks: [broken")
    choose_models(tab)
    expect(tab.locator("#preview .error")).to_contain_text("tasks.yaml")
    tab.set_viewport_size({"width": 375, "height": 300})
    tab.get_by_role("button", name="Start run").evaluate("button => button.click()")
    expect(tab.locator("#preview .error")).to_be_in_viewport()
    choose(planted.suite_text())
    expect(tab.locator("#preview")).to_contain_text("Estimated cost")


def test_resume_after_an_ended_session_comes_back_to_the_run_and_spends_nothing(tab):
    evaluate(max_cost="0.000001")
    run = Run.objects.get()
    tab.open(f"/runs/{run.id}")
    Session.objects.all().delete()
    press(tab, "Resume")
    sign_in(tab)
    expect(tab.get_by_role("button", name="Resume")).to_be_visible()
    assert not Run.objects.get().is_active


def test_a_review_can_be_skipped_and_undone_even_after_the_last(tab):
    def key(letter):
        with tab.expect_navigation():
            tab.keyboard.press(letter)
        return shown()

    def shown():
        return [each.input_value() for each in tab.locator(".choices [name=pair]").all()]

    evaluate(planted.comparison(3), runs=1)
    tab.open(f"/runs/{Run.objects.get().id}/review")
    first, second, third = shown(), key("s"), key("a")
    assert len({*first, *second, *third}) == 3
    assert (key("u"), Review.objects.count()) == (second, 0)
    assert [key(letter) for letter in "tttu"] == [third, first, [], first]
    assert [review.winner for review in Review.objects.all()] == ["tie", "tie"]


def test_a_double_click_shows_the_one_token_that_it_makes(tab):
    tab.open("/team/tokens")
    tab.get_by_label("Name").fill("ci")
    # The second click comes when the server has answered, and before the browser has moved on.
    tab.get_by_role("button", name="Make a token").evaluate(
        """(button) => {
          button.click();
          setTimeout(() => {
            for (const end = Date.now() + 500; Date.now() < end; );
            button.click();
          });
        }"""
    )
    assert Token.find(tab.locator(".secret").inner_text()) == Token.objects.get()


def test_a_long_name_leaves_the_members_buttons_on_a_phones_screen(tab):
    User.objects.create_user("n" * 150)
    tab.set_viewport_size({"width": 375, "height": 900})
    tab.open("/team/members")
    expect(tab.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
