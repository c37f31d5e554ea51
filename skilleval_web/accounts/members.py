"""The team's members, and the invitations by which they join."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from skilleval_web.accounts.access import member, needs, posted
from skilleval_web.accounts.models import Invitation, Role, User
from skilleval_web.accounts.signing_in import start_session
from skilleval_web.links import absolute


class InvitationForm(forms.Form):
    name = forms.CharField(label="For whom", max_length=100)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.EDITOR)


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username",)


@never_cache
@needs(Role.ADMINISTRATOR)
def member_list(request: HttpRequest) -> HttpResponse:
    form = InvitationForm(posted(request))
    link = ""
    if form.is_valid():
        secret = Invitation.issue(**form.cleaned_data, issuer=member(request))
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
def change_member(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    role = request.POST.get("role")
    if user == request.user:
        # Nobody changes their own role, so that a team always has an administrator.
        messages.error(request, "Ask another administrator to change your own role.")
    elif role in (*Role.values, "none"):
        user.is_active = role != "none"
        user.role = role if user.is_active else user.role
        user.save()
        messages.success(request, f"Saved {user}.")
    return redirect("members")


@require_POST
@needs(Role.ADMINISTRATOR)
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    get_object_or_404(Invitation, pk=invitation_id).revoke()
    return redirect("members")


@never_cache
@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    form = JoinForm(posted(request))
    invitation = Invitation.find(secret)
    if invitation and not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    with transaction.atomic():
        if not (invitation and invitation.revoke()):
            return render(request, "accounts/join.html", status=410)
        form.instance.role = invitation.granted_role
        user = form.save()
    start_session(request, user)
    return redirect("home")
