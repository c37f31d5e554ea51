"""These commands make what a server's pages cannot: the first account, and a way back in."""

import sys
from getpass import getpass

from django.conf import settings
from django.urls import reverse

from skilleval_web.accounts.joining import JoinForm
from skilleval_web.accounts.models import Invitation, Role, Token, User
from skilleval_web.accounts.signing_in import stored_name
from skilleval_web.cli.output.console import CommandError, has_a_person, say

LONGEST_TOKEN_NAME = 100


def new_token(name: str, role: str) -> str:
    if not (0 < len(name.strip()) <= LONGEST_TOKEN_NAME and name.isprintable()):
        raise CommandError(f"Give a name of 1 to {LONGEST_TOKEN_NAME} printable characters.")
    return Token.issue(name.strip(), role, issuer=None)


def _check_for_a_team() -> None:
    if not settings.IS_TEAM:
        raise CommandError("Accounts are for the team deployment; set SKILLEVAL_DATABASE_URL.")


def new_password_link(name: str) -> str:
    _check_for_a_team()
    members = User.objects.filter(is_active=True)
    if not (name.isprintable() and (user := members.filter(username=stored_name(name)).first())):
        raise CommandError(f"No member is called {name!r}. A removed one must be restored first.")
    if user.uses_single_sign_on:
        raise CommandError(f"{user} uses single sign-on, and has no password here.")
    secret = Invitation.issue(**Invitation.of_a_reset(user), issuer=None)
    where = "" if settings.PUBLIC_URL else " Put the server's address before it."
    say(f"With this link, {user} can choose a new password: once, within seven days.{where}")
    return f"{settings.PUBLIC_URL or ''}{reverse('join', args=[secret])}"


def new_administrator(name: str) -> None:
    _check_for_a_team()
    if has_a_person():
        password, again = getpass(), getpass("Again: ")
    else:
        password = again = sys.stdin.readline().rstrip("\r\n")
    form = JoinForm({"username": name, "password1": password, "password2": again})
    if not form.is_valid():
        problems = (
            f"{field.rstrip('12').capitalize()}: {message}"
            for field, messages in form.errors.items()
            for message in messages
        )
        raise CommandError(" ".join(dict.fromkeys(problems)))
    form.instance.role = Role.ADMINISTRATOR
    say(f"{form.save()} is an administrator. Invite others from the Members page.")
