"""The team's members, and the links by which they join or choose a new password."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from skilleval_web.accounts.access import needs, posted
from skilleval_web.accounts.issuing import IssuingForm
from skilleval_web.accounts.models import Invitation, Role, User
from skilleval_web.links import absolute


class InvitationForm(IssuingForm):
    name = forms.CharField(label="For whom", max_length=100)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.EDITOR)


class ResetForm(IssuingForm):
    prefix = "reset"

    member = forms.ModelChoiceField(
        User.objects.filter(is_active=True, oidc_subject="").order_by("username"),
        label="Who has forgotten theirs",
        empty_label="Choose a member",
    )

    def clean(self) -> dict[str, Any]:
        user = self.cleaned_data.get("member")
        return self.cleaned_data | (Invitation.of_a_reset(user) if user else {})


@never_cache
@needs(Role.ADMINISTRATOR)
def member_list(request: HttpRequest) -> HttpResponse:
    shown = {"form": InvitationForm(), "reset_form": ResetForm()}
    name = "reset_form" if "reset-member" in request.POST else "form"
    sent, link = type(shown[name])(posted(request)), ""
    if not sent.is_valid():
        shown[name] = sent
    elif secret := sent.issue(Invitation, request):
        link = absolute(reverse("join", args=[secret]), request)
    context = {
        **shown,
        "link": link,
        "members": User.objects.order_by("-is_active", "username"),
        "invitations": Invitation.live().select_related("member"),
        "roles": Role.choices,
        "domains": settings.OIDC.domains if settings.OIDC else [],
    }
    return render(request, "accounts/members.html", context)


@require_POST
@needs(Role.ADMINISTRATOR)
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=invitation_id)
    if invitation.revoke():
        messages.success(request, f"The link for {invitation} is revoked.")
    else:
        messages.warning(request, f"The link for {invitation} had been used or revoked already.")
    return redirect("members")
