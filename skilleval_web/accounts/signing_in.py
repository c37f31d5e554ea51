"""Signing in: by password in a team, and by the printed link on one's own machine."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from skilleval_web.accounts.access import member, needs, posted
from skilleval_web.accounts.models import Role, User

LOCAL_USER = "local"
PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


def start_session(request: HttpRequest, user: User) -> None:
    login(request, user, backend=PASSWORD_BACKEND)


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if settings.IS_TEAM:
        return LoginView.as_view(template_name="accounts/sign_in.html")(request)
    token = request.GET.get("token", "")
    if not (token and constant_time_compare(token, settings.SIGN_IN_TOKEN)):
        return render(request, "accounts/use_the_link.html", status=403)
    user, _ = User.objects.get_or_create(username=LOCAL_USER, role=Role.ADMINISTRATOR)
    start_session(request, user)
    destination = request.GET.get("next", "")
    is_ours = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, None)
    return redirect(destination if is_ours else "home")


@needs(Role.VIEWER)
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(member(request), posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})
