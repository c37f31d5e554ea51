"""The two views of single sign-on: the way to the issuer, and the way back."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from skilleval_web.accounts import issuer
from skilleval_web.accounts.admission import admit
from skilleval_web.accounts.issuer import SignOnError
from skilleval_web.accounts.signing_in import page_wanted, start_session

# The issuer does not tell us when it shuts someone out, so it is asked again this often.
SESSION_LIFE = timedelta(days=1)
WAS_REFUSED = "sign_on_was_refused"


@never_cache
@require_GET
@login_not_required
def sign_on(request: HttpRequest) -> HttpResponse:
    """A link leads here, because `form-action` forbids a form to end on another site."""
    _check_it_is_set_up()
    destination = page_wanted(request)
    # Otherwise the issuer would send the refused account straight back, with no way to use another.
    afresh = request.session.pop(WAS_REFUSED, False)
    try:
        return redirect(issuer.address_to_ask(request, destination, afresh=afresh))
    except SignOnError as error:
        return _refuse(request, str(error), destination)


@never_cache
@require_GET
@login_not_required
def signed_on(request: HttpRequest) -> HttpResponse:
    _check_it_is_set_up()
    if (destination := issuer.destination_of(request)) is None:
        if not request.user.is_authenticated:
            messages.error(request, "That sign-in is too old, or began elsewhere. Try again.")
        return redirect("home")
    try:
        user = admit(issuer.person_vouched_for(request))
    except SignOnError as error:
        request.session[WAS_REFUSED] = True
        return _refuse(request, str(error), destination)
    start_session(request, user)
    request.session.set_expiry(SESSION_LIFE)
    return redirect(destination)


def _check_it_is_set_up() -> None:
    if not settings.OIDC:
        raise Http404


def _refuse(request: HttpRequest, reason: str, destination: str) -> HttpResponse:
    messages.error(request, reason)
    return redirect_to_login(destination)
