"""A member who has forgotten their password gets a link that works once."""

import re

import pytest
from django.test import Client

from skilleval_web.accounts.models import User
from skilleval_web.cli.serving.accounts import new_password_link

NEW = "another long phrase"
CHOSEN = {"new_password1": NEW, "new_password2": NEW}


def link_for(user, administrator):
    page = administrator.post("/team/members", {"reset-member": user.pk}).text
    return re.search(r"/join/[\w-]+", page)[0]


def sign_in(password):
    return Client().post("/sign-in", {"username": "editor", "password": password}).status_code


def test_it_sets_the_password_lifts_the_lock_and_ends_other_sessions(signed_in):
    editor = signed_in("editor")
    assert [sign_in("wrong") for _ in range(5)][-1] == 429
    Client().post(link_for(editor.user, signed_in("administrator")), CHOSEN)
    assert (sign_in(NEW), editor.get("/").status_code) == (302, 302)


def test_using_one_closes_every_link_for_that_member(signed_in):
    links = [
        link_for(signed_in("editor").user, signed_in("administrator")),
        new_password_link("Editor"),
    ]
    assert [Client().post(link, CHOSEN).status_code for link in (*links[::-1], links[1])] == [
        302,
        410,
        410,
    ]


def test_a_removal_closes_it_for_good(signed_in):
    administrator, user = signed_in("administrator"), signed_in("editor").user
    link = link_for(user, administrator)
    for role in ("none", "editor"):
        administrator.post(f"/team/members/{user.pk}", {"role": role})
    assert Client().post(link, CHOSEN).status_code == 410


@pytest.mark.parametrize("change", [{"role": "editor"}, {"is_active": False}])
def test_it_closes_when_its_maker_stops_being_an_administrator(signed_in, change):
    link = link_for(signed_in("editor").user, signed_in("administrator"))
    User.objects.filter(username="administrator").update(**change)
    assert Client().post(link, CHOSEN).status_code == 410
