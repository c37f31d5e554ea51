"""Which member someone is, once the issuer has vouched for them."""

from itertools import count

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from evals.engine.storage.transactions import lock_by_name
from skilleval_web.accounts.issuer import Person, SignOnError
from skilleval_web.accounts.models import Role, User

# This leaves room in a name for the number that tells two members apart.
LONGEST_ADDRESS = 140
REMOVED = "You have been removed from this team. An administrator can restore you."


@transaction.atomic
def admit(person: Person) -> User:
    """Only the issuer and the subject identify a member, as an address can change hands."""
    address = _allowed_address(person)
    lock_by_name("members")
    identity = {"oidc_issuer": person.issuer, "oidc_subject": person.subject}
    if user := User.objects.filter(**identity).first():
        if not user.is_active:
            raise SignOnError(REMOVED)
        user.email = address
        user.save(update_fields=["email"])
        return user
    if _was_removed(address):
        raise SignOnError(REMOVED)
    return User.objects.create_user(_free_name(address), address, role=Role.VIEWER, **identity)


def _allowed_address(person: Person) -> str:
    assert settings.OIDC
    address = person.address
    name, _, domain = address.rpartition("@")
    if not (name and address.isprintable() and len(address) <= LONGEST_ADDRESS):
        raise SignOnError("Your identity provider gave no email address that can be used here.")
    if not person.is_verified:
        raise SignOnError(f"Your identity provider has not verified {address}.")
    # Some other letters become ASCII ones in lower case.
    if not (domain.isascii() and domain.lower() in settings.OIDC.domains):
        raise SignOnError(f"{address} is not in a domain that may sign in here.")
    return User.normalize_username(address).lower()


def _was_removed(address: str) -> bool:
    """A likeness never lets anybody in, but it is enough to keep a newcomer out."""
    had_the_address = Q(email__iexact=address) | Q(username__iexact=address)
    had_the_name = Q(oidc_subject="", username__iexact=address.rpartition("@")[0])
    return User.objects.filter(had_the_address | had_the_name, is_active=False).exists()


def _free_name(address: str) -> str:
    names = (address if number == 1 else f"{address}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
