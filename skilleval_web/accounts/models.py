from django.contrib.auth.models import AbstractUser
from django.db import models


class Role(models.TextChoices):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class User(AbstractUser):
    role = models.CharField(max_length=15, choices=Role, default=Role.VIEWER)

    @property
    def can_edit(self) -> bool:
        return Role(self.role).includes(Role.EDITOR)

    @property
    def can_administer(self) -> bool:
        return Role(self.role).includes(Role.ADMINISTRATOR)
