import re
from datetime import timedelta

from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from skilleval_web.accounts.models import Invitation, Token, User

PASSWORD = "a long pass phrase"


def invite(administrator, role="editor"):
    page = administrator.post("/team/members", {"name": "A newcomer", "role": role}).text
    return re.search(r"/join/[\w-]+", page)[0]


def join(link, name, password=PASSWORD):
    return Client().post(link, {"username": name, "password1": password, "password2": password})


def test_an_invitation_works_once_and_gives_its_role(signed_in):
    administrator = signed_in("administrator")
    link = invite(administrator)
    assert link not in administrator.get("/team/members").text
    assert "too short" in join(link, "newcomer", "short").text
    assert join(link, "newcomer").status_code == 302
    assert join(link, "second").status_code == 410
    assert list(User.objects.filter(role="editor").values_list("username")) == [("newcomer",)]


def test_a_revoked_or_old_invitation_is_dead(signed_in):
    administrator = signed_in("administrator")
    revoked = invite(administrator)
    administrator.post(f"/team/invitations/{Invitation.objects.get().pk}/revoke")
    assert join(revoked, "one").status_code == 410
    old = invite(administrator)
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert join(old, "two").status_code == 410


def test_failed_sign_ins_are_throttled_for_that_address_only(signed_in):
    signed_in("editor")

    def sign_in(password, address="127.0.0.1"):
        form = {"username": "editor", "password": password}
        return Client().post("/sign-in", form, REMOTE_ADDR=address).status_code

    assert [sign_in("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert (sign_in(PASSWORD), sign_in(PASSWORD, "127.0.0.2")) == (429, 302)


def test_the_local_sign_in_link_opens_nothing_in_a_team(client, settings):
    settings.SIGN_IN_TOKEN = "token"
    client.get("/sign-in?token=token")
    assert client.get("/").status_code == 302


def test_removing_a_member_ends_their_session_and_nobody_removes_themselves(signed_in):
    administrator, editor = signed_in("administrator"), signed_in("editor")
    for client in (administrator, editor):
        administrator.post(f"/team/members/{client.user.pk}", {"role": "none"})
    assert (administrator.get("/").status_code, editor.get("/").status_code) == (200, 302)


def test_a_token_is_shown_once_within_ones_role_and_revoked_by_its_owner(signed_in):
    viewer, editor = signed_in("viewer"), signed_in("editor")
    viewer.post("/team/tokens", {"name": "ci", "role": "editor"})
    assert not Token.objects.exists()
    page = viewer.post("/team/tokens", {"name": "ci", "role": "viewer"}).text
    secret = re.search(r"skilleval_[\w-]{40,}", page)[0]
    assert secret not in viewer.get("/team/tokens").text
    revoke = f"/team/tokens/{Token.find(secret).pk}/revoke"
    assert editor.post(revoke).status_code == 404
    viewer.post(revoke)
    assert Token.find(secret) is None


def test_djangos_own_command_makes_an_administrator_too():
    call_command("createsuperuser", username="root", email="", interactive=False, verbosity=0)
    assert User.objects.get().can_administer
