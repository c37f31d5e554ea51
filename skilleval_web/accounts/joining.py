"""A newcomer accepts an invitation, or a member chooses a new password by one."""

from axes.utils import reset as lift_lock
from django.contrib.auth import authenticate
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from skilleval_web.accounts.access import posted
from skilleval_web.accounts.models import Invitation, User
from skilleval_web.accounts.signing_in import start_session


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username",)


@never_cache
@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    if (invitation := Invitation.find(secret)) and invitation.member:
        return _reset_password(request, invitation, invitation.member)
    form = JoinForm(posted(request))
    # This comes first: if an earlier click has taken the name, the invitation is then seen as used.
    is_valid = form.is_valid()
    invitation = Invitation.find(secret)
    if invitation and not is_valid:
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    user = _accept(invitation, form) if invitation else None
    if (user := user or _joined_already(request)) is None:
        return render(request, "accounts/join.html", status=410)
    start_session(request, user)
    return redirect("home")


def _reset_password(request: HttpRequest, invitation: Invitation, user: User) -> HttpResponse:
    form = SetPasswordForm(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    form.save(commit=False)
    with transaction.atomic():
        if not invitation.revoke():
            return render(request, "accounts/join.html", status=410)
        user.save(update_fields=["password"])
        user.revoke_password_links()
    lift_lock(username=user.username)
    start_session(request, user)
    return redirect("home")


@transaction.atomic
def _accept(invitation: Invitation, form: JoinForm) -> User | None:
    if not invitation.revoke():
        return None
    form.instance.role = invitation.granted_role
    user: User = form.save()
    return user


def _joined_already(request: HttpRequest) -> User | None:
    """Take a form that is sent again as a sign-in, with the same limit on wrong passwords."""
    name, password = (request.POST.get(field, "") for field in ("username", "password1"))
    if not (name and name.isprintable()):
        return None
    user = authenticate(request, username=name, password=password)
    return user if isinstance(user, User) else None
