"""These commands create a new server's first administrator and API token."""

import sys
from getpass import getpass

from django.conf import settings

from skilleval_web.accounts.joining import JoinForm
from skilleval_web.accounts.models import Role, Token
from skilleval_web.cli.output.console import CommandError, has_a_person, say

LONGEST_TOKEN_NAME = 100


def new_token(name: str, role: str) -> str:
    if not (0 < len(name.strip()) <= LONGEST_TOKEN_NAME and name.isprintable()):
        raise CommandError(f"Give a name of 1 to {LONGEST_TOKEN_NAME} printable characters.")
    return Token.issue(name.strip(), role, issuer=None)


def new_administrator(name: str) -> None:
    if not settings.IS_TEAM:
        raise CommandError("Accounts are for the team deployment; set SKILLEVAL_DATABASE_URL.")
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
