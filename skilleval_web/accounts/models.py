"""The models of users, and of the tokens and invitations that they issue."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone

INVITATION_LIFE = timedelta(days=7)
# So few characters tell two secrets apart, and help nobody to guess one.
SHOWN_CHARACTERS = 4


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class User(AbstractUser):
    role = models.CharField(max_length=15, choices=Role, default=Role.VIEWER)
    # Raising this ends all their sessions.
    session_epoch = models.PositiveIntegerField(default=0, db_default=0)
    # These identify a member who came by single sign-on, and are empty for the others.
    oidc_issuer = models.TextField(default="", db_default="")
    oidc_subject = models.TextField(default="", db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["oidc_issuer", "oidc_subject"],
                condition=~Q(oidc_subject=""),
                name="one_member_for_an_identity",
            )
        ]

    def save(self, **options: Any) -> None:
        # This lets Django's own `createsuperuser` make an administrator too.
        if self.is_superuser and self._state.adding:
            self.role = Role.ADMINISTRATOR
        super().save(**options)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + str(self.session_epoch)

    def revoke_credentials(self) -> None:
        for kind in (Token, Invitation):
            kind.objects.filter(issuer=self, revoked_at=None).update(revoked_at=timezone.now())
        self.revoke_password_links()

    def revoke_password_links(self) -> None:
        Invitation.objects.filter(member=self, revoked_at=None).update(revoked_at=timezone.now())

    @property
    def uses_single_sign_on(self) -> bool:
        """Such a member gets no password, which would outlive their account at the issuer."""
        return bool(self.oidc_subject)

    @property
    def can_edit(self) -> bool:
        return Role(self.role).includes(Role.EDITOR)

    @property
    def can_administer(self) -> bool:
        return Role(self.role).includes(Role.ADMINISTRATOR)


class Credential(models.Model):
    """A credential is a secret that is shown once.

    Only its hash is kept, and a fast hash will do for 256 random bits.
    """

    PREFIX = ""

    digest = models.CharField(max_length=64, unique=True)
    # Lists show this to tell secrets apart. It is empty where it was never recorded.
    beginning = models.CharField(max_length=20, default="", db_default="")
    # This names the copy of the form that made it, so that sending that again makes no second one.
    form_id = models.UUIDField(null=True, unique=True)
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=15, choices=Role)
    # A credential that was made on the command line has no issuer.
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, name: str, role: str, issuer: User | None, **fields: Any) -> str:
        secret = cls.PREFIX + secrets.token_urlsafe(32)
        cls._default_manager.create(
            digest=_digest(secret),
            beginning=secret[: len(cls.PREFIX) + SHOWN_CHARACTERS],
            name=name,
            role=role,
            issuer=issuer,
            **fields,
        )
        return secret

    @classmethod
    def live(cls) -> models.QuerySet[Self]:
        unrevoked = cls._default_manager.filter(revoked_at=None).select_related("issuer")
        return unrevoked.exclude(issuer__is_active=False).order_by("created_at")

    @classmethod
    def find(cls, secret: str) -> Self | None:
        return cls.live().filter(digest=_digest(secret)).first()

    @property
    def granted_role(self) -> Role:
        """The role that it grants, which is never more than its issuer has now."""
        role = Role(self.role)
        if self.issuer and role.includes(Role(self.issuer.role)):
            return Role(self.issuer.role)
        return role

    def revoke(self) -> bool:
        """Revoke it, and say whether this was the call that did so."""
        row = type(self)._default_manager.filter(pk=self.pk, revoked_at=None)
        return bool(row.update(revoked_at=timezone.now()))


class Token(Credential):
    # The prefix lets secret scanners recognise a token.
    PREFIX = "skilleval_"

    last_used_at = models.DateTimeField(null=True)

    @property
    def person(self) -> str:
        return self.issuer.username if self.issuer else f"{self.name} (token)"


class Invitation(Credential):
    """An invitation works once, because accepting it revokes it."""

    # With a member, it lets them choose a new password, and makes no account.
    member = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")

    @staticmethod
    def of_a_reset(user: User) -> dict[str, Any]:
        return {"name": user.username[:100], "role": user.role, "member": user}

    @classmethod
    def live(cls) -> models.QuerySet[Self]:
        recent = super().live().filter(created_at__gt=timezone.now() - INVITATION_LIFE)
        # Whoever has stopped being an administrator must not keep a way into another's account.
        is_vouched_for = Q(issuer=None) | Q(issuer__role=Role.ADMINISTRATOR)
        return recent.filter(Q(member=None) | Q(is_vouched_for, member__is_active=True))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
