"""Every view needs a role: viewer to read and editor to change, unless it names another."""

from collections.abc import Callable
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, QueryDict
from django.utils.deprecation import MiddlewareMixin

from skilleval_web.accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., object])


def needs(role: Role) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.__dict__["needed_role"] = role
        return view

    return mark


def member(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def posted(request: HttpRequest) -> QueryDict | None:
    """Give a form's data, or None for a form that is only being shown."""
    return request.POST if request.method == "POST" else None


def check_role(held: str, needed: Role) -> None:
    if not Role(held).includes(needed):
        raise PermissionDenied(f"This takes the {needed} role, and yours is {held}.")


def usual_role(request: HttpRequest) -> Role:
    return Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR


class RoleMiddleware(MiddlewareMixin):
    """This checks the member's role. It must come after SignInMiddleware."""

    def process_view(self, request: HttpRequest, view: Callable[..., object], *_: object) -> None:
        if getattr(view, "login_required", True):
            check_role(member(request).role, getattr(view, "needed_role", usual_role(request)))
