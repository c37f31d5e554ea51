"""The team's members, and the invitations by which they join."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from evals.engine.storage.transactions import lock_by_name
from evals.models import Watch
from skilleval_web.accounts.access import check_role, member, needs, posted
from skilleval_web.accounts.issuing import IssuingForm
from skilleval_web.accounts.models import Invitation, Role, User
from skilleval_web.links import absolute

NO_ACCESS = "none"


class InvitationForm(IssuingForm):
    name = forms.CharField(label="For whom", max_length=100)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.EDITOR)


@never_cache
@needs(Role.ADMINISTRATOR)
def member_list(request: HttpRequest) -> HttpResponse:
    form = InvitationForm(posted(request))
    link = ""
    if form.is_valid():
        if secret := form.issue(Invitation, request):
            link = absolute(reverse("join", args=[secret]), request)
        form = InvitationForm()
    context = {
        "form": form,
        "link": link,
        "members": User.objects.order_by("-is_active", "username"),
        "invitations": Invitation.live(),
        "roles": Role.choices,
    }
    return render(request, "accounts/members.html", context)


@require_POST
@needs(Role.ADMINISTRATOR)
@transaction.atomic
def change_member(request: HttpRequest, user_id: int) -> HttpResponse:
    # Changes take turns, and each is made by an administrator who stays one. So one always remains.
    lock_by_name("members")
    administrator = User.objects.get(pk=member(request).pk)
    if not administrator.is_active:
        raise PermissionDenied("You have just been removed from the team.")
    check_role(administrator.role, Role.ADMINISTRATOR)
    user = get_object_or_404(User, pk=user_id)
    role = request.POST.get("role", "")
    if user == administrator:
        messages.error(request, "Ask another administrator to change your own role.")
    elif role in (*Role.values, NO_ACCESS):
        was_active = user.is_active
        _give(user, role)
        messages.success(request, _outcome(user, was_active))
    return redirect("members")


def _give(user: User, role: str) -> None:
    has_access = role != NO_ACCESS
    if has_access != user.is_active:
        # Restoring does this too, for what a request in flight left alive.
        user.session_epoch += 1
        user.revoke_credentials()
    user.is_active, user.role = has_access, role if has_access else user.role
    user.save(update_fields=["is_active", "role", "session_epoch"])


def _outcome(user: User, was_active: bool) -> str:
    if user.is_active == was_active:
        return f"Saved {user}."
    if user.is_active:
        return f"{user} can sign in again. Their old tokens and invitations stay revoked."
    removed = f"Removed {user}. They are signed out, and their tokens and invitations are revoked."
    watches = Watch.objects.filter(started_by=user.username).select_related("skill")
    if skills := ", ".join(sorted(str(watch.skill) for watch in watches)):
        return f"{removed} Their watches go on spending until someone stops them: {skills}."
    return removed


@require_POST
@needs(Role.ADMINISTRATOR)
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    get_object_or_404(Invitation, pk=invitation_id).revoke()
    return redirect("members")
