import re

import pytest
from django.test import Client
from django.utils import timezone

from evals.models import Skill, Watch
from skilleval_web.accounts.models import Invitation, Token, User
from tests.support.forms import fields_on

PASSWORD = "a long pass phrase"


def give(administrator, user, role):
    return administrator.post(f"/team/members/{user.pk}", {"role": role}, follow=True)


def credentials_of(user):
    token, invitation = (kind.issue("x", "viewer", user) for kind in (Token, Invitation))
    return lambda: [bool(Token.find(token)), bool(Invitation.find(invitation))]


@pytest.mark.parametrize("by_the_first_release", [False, True])
def test_restoring_a_member_revives_nothing(signed_in, by_the_first_release):
    administrator, editor = signed_in("administrator"), signed_in("editor")
    alive, others = credentials_of(editor.user), credentials_of(administrator.user)
    if by_the_first_release:
        User.objects.filter(pk=editor.user.pk).update(is_active=False)
    else:
        give(administrator, editor.user, "none")
    give(administrator, editor.user, "editor")
    assert (editor.get("/").status_code, alive(), others()) == (302, [False] * 2, [True] * 2)
    editor.post("/sign-in", {"username": "editor", "password": PASSWORD})
    assert editor.get("/").status_code == 200


def test_a_page_opened_before_a_removal_does_not_undo_it_and_drops_no_other_change(signed_in):
    administrator, editor, viewer = map(signed_in, ("administrator", "editor", "viewer"))
    third = User.objects.create_user("third")
    opened = fields_on(administrator.get("/team/members"))
    give(administrator, editor.user, "none")
    rows = {f"role-{user.pk}": "administrator" for user in (editor.user, viewer.user, third)}
    page = administrator.post("/team/members/roles", opened | rows, follow=True).text
    assert "editor was not changed" in page and "someone has removed them" in page
    with_access = User.objects.filter(is_active=True).values_list("username", "role")
    assert dict(with_access) == dict.fromkeys(("administrator", "viewer", "third"), "administrator")


def test_a_name_signs_in_in_any_letter_case_and_each_counts_towards_the_lock(signed_in):
    signed_in("editor")
    assert (
        Client().post("/sign-in", {"username": "Editor", "password": PASSWORD}).status_code == 302
    )
    for name in ("Editor", "eDitor", "edItor", "ediTor", "editOr"):
        Client().post("/sign-in", {"username": name, "password": "wrong"})
    assert (
        Client().post("/sign-in", {"username": "editor", "password": PASSWORD}).status_code == 429
    )


def test_a_new_role_ends_nothing(signed_in):
    editor = signed_in("editor")
    alive = credentials_of(editor.user)
    give(signed_in("administrator"), editor.user, "viewer")
    assert (editor.get("/").status_code, alive()) == (200, [True, True])


def test_a_removed_members_watch_is_named_then_and_later(signed_in):
    administrator, editor = signed_in("administrator"), signed_in("editor")
    skill = Skill.objects.create(name="greeter")
    Watch.objects.create(
        skill=skill, every_days=7, options={}, started_by="editor", due_at=timezone.now()
    )
    (message,) = give(administrator, editor.user, "none").context["messages"]
    assert "watches" in str(message) and "greeter" in str(message)
    assert f'href="/skills/{skill.pk}"' in administrator.get("/team/members").text


@pytest.mark.parametrize(("path", "kind"), [("/team/tokens", Token), ("/team/members", Invitation)])
def test_a_reload_issues_nothing_more_but_the_next_form_does(signed_in, path, kind):
    administrator, typed = signed_in("administrator"), {"name": "ci", "role": "editor"}

    def filled(page):
        return {k: v for k, v in fields_on(page).items() if not k.startswith("reset-")} | typed

    form = filled(administrator.get(path))
    first, reloaded = administrator.post(path, form), administrator.post(path, form)
    assert 'class="secret"' not in reloaded.text and "made already" in reloaded.text
    assert kind.objects.count() == 1
    administrator.post(path, filled(first))
    assert kind.objects.count() == 2


def test_a_token_is_listed_with_its_date_and_only_its_beginning(signed_in):
    editor = signed_in("editor")
    secret = Token.issue("ci", "editor", editor.user)
    page = editor.get("/team/tokens").text
    assert f"{secret[:14]}…" in page and f"{Token.objects.get().created_at:%b %Y, %H:%M}" in page


@pytest.mark.parametrize(("ticked", "left"), [({}, True), ({"revoke": "on"}, False)])
def test_a_password_change_revokes_tokens_only_when_asked(signed_in, ticked, left):
    editor = signed_in("editor")
    alive = credentials_of(editor.user)
    new = dict.fromkeys(("new_password1", "new_password2"), "another pass phrase")
    editor.post("/team/password", {"old_password": PASSWORD, **new, **ticked})
    assert (editor.get("/").status_code, alive()) == (200, [left, left])
    assert User.objects.get().check_password("another pass phrase")


def test_a_used_invitation_lets_in_no_wrong_password_and_limits_guesses(signed_in):
    signed_in("editor")
    guess = {"username": "editor", "password1": "wrong"}
    assert [Client().post("/join/used", guess).status_code for _ in range(5)] == [410] * 4 + [429]


@pytest.mark.parametrize(
    ("referrer", "back"),
    [("http://testserver/runs/r1?show=worse", "/runs/r1?show=worse"), ("http://a.example/x", "/")],
)
def test_a_button_pressed_while_signed_out_leads_back_to_its_page(
    signed_in, client, referrer, back
):
    signed_in("editor")
    asked = client.post("/steer/r1", {"action": "resume"}, headers={"Referer": referrer})
    assert "that was not done" in client.get(asked.url).text
    assert client.post(asked.url, {"username": "editor", "password": PASSWORD}).url == back


def test_a_buttons_address_opened_as_a_link_explains_itself(signed_in):
    response = signed_in("editor").get("/steer/r1")
    assert response.status_code == 405 and re.search("<h1.*not a page", response.text)


def test_revoking_a_token_asks_first(signed_in):
    editor = signed_in("editor")
    secret = Token.issue("ci", "editor", editor.user)
    address = f"/team/tokens/{Token.find(secret).pk}/revoke"
    assert f'href="{address}"' in editor.get("/team/tokens").text
    assert "cannot be undone" in editor.get(address).text and Token.find(secret)
    editor.post(address)
    assert not Token.find(secret)
