"""Where a request goes when its sender is not signed in."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from skilleval_web.pages.navigation import is_htmx


class SignInMiddleware(LoginRequiredMiddleware):
    """A form is never sent again for anybody. Signing in leads back to the page that held it."""

    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]
    ) -> HttpResponseRedirect:
        if request.method in ("GET", "HEAD"):
            return redirect_to_login(request.get_full_path())
        # Under htmx the page stays, and says so itself.
        if not is_htmx(request) and request.path != reverse("sign-out"):
            messages.warning(
                request, "You were signed out, so that was not done. Sign in, and do it again."
            )
        return redirect_to_login(_page_before(request))


def _page_before(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return reverse("home")
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()
