"""Signing in: by password in a team, and by the printed link on one's own machine."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from skilleval_web.accounts.access import member, needs, posted
from skilleval_web.accounts.models import Invitation, Role, Token, User

LOCAL_USER = "local"
PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


def start_session(request: HttpRequest, user: User) -> None:
    login(request, user, backend=PASSWORD_BACKEND)


def page_wanted(request: HttpRequest) -> str:
    """Give the page that `next` names, unless it is another site's."""
    path = request.GET.get("next", "")
    is_ours = path.startswith("/") and url_has_allowed_host_and_scheme(path, None)
    return path if is_ours else reverse("home")


def stored_name(typed: str) -> str:
    """Give a member's name, in whatever letter case it was typed."""
    alike = User.objects.filter(username__iexact=typed).values_list("username", flat=True)
    return alike[0] if len(alike) == 1 else typed


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        return stored_name(self.cleaned_data["username"])


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if settings.IS_TEAM:
        view = LoginView.as_view(
            template_name="accounts/sign_in.html",
            form_class=SignInForm,
            extra_context={"has_single_sign_on": bool(settings.OIDC)},
        )
        return view(request)
    token = request.GET.get("token", "")
    if not (token and constant_time_compare(token, settings.SIGN_IN_TOKEN)):
        return render(request, "accounts/use_the_link.html", status=403)
    user, _ = User.objects.get_or_create(username=LOCAL_USER, role=Role.ADMINISTRATOR)
    start_session(request, user)
    return redirect(page_wanted(request))


class PasswordForm(PasswordChangeForm):
    revoke = forms.BooleanField(
        label="Also revoke my API tokens and open invitations",
        required=False,
        help_text="Do this if someone else may know your password. CI then needs a new token.",
    )

    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(user, data)
        if not any(kind.live().filter(issuer=user).exists() for kind in (Token, Invitation)):
            del self.fields["revoke"]


@needs(Role.VIEWER)
def change_password(request: HttpRequest) -> HttpResponse:
    user = member(request)
    if user.uses_single_sign_on:
        return render(request, "accounts/password.html")
    form = PasswordForm(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    form.save(commit=False)
    # Saving the whole row would undo a removal that was made while the password was hashed.
    user.save(update_fields=["password"])
    user.revoke_password_links()
    update_session_auth_hash(request, user)
    messages.success(request, "Your password is changed.")
    if form.cleaned_data.get("revoke"):
        user.revoke_credentials()
        messages.success(request, "Your tokens and invitations are revoked.")
    return redirect("home")
