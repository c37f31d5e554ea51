"""Signing in."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from skilleval_web.accounts.models import Role, User

LOCAL_USER = "local"


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    token = request.GET.get("token", "")
    if not (token and constant_time_compare(token, settings.SIGN_IN_TOKEN)):
        return render(request, "accounts/use_the_link.html", status=403)
    login(request, User.objects.get_or_create(username=LOCAL_USER, role=Role.ADMINISTRATOR)[0])
    destination = request.GET.get("next", "")
    is_ours = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, None)
    return redirect(destination if is_ours else "home")
