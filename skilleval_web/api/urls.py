from collections.abc import Callable
from functools import wraps

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, include, path, re_path
from django.views.decorators.csrf import csrf_exempt

# These modules share one router, because a path split over two answers only on the first.
from skilleval_web.api import commits, pairs, portfolio, runs, skills, start_routes  # noqa: F401
from skilleval_web.api.base import api, error_response

View = Callable[..., HttpResponse]


def _without_a_session(view: View) -> View:
    """The API asks for a token instead, and answers in JSON even to a wrong method."""

    @wraps(view)
    def answer(request: HttpRequest, **arguments: str) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        explained = error_response(405, [(None, f"This route takes {response['Allow']}.")])
        explained["Allow"] = response["Allow"]
        return explained

    return login_not_required(csrf_exempt(answer))


def _unknown(request: HttpRequest) -> HttpResponse:
    return error_response(404, [(None, "There is no such route; see /api/v1/openapi.json.")])


_patterns, _app_name, _namespace = api.urls
_routes = [
    path(str(route.pattern), _without_a_session(route.callback), name=route.name)
    for route in _patterns
    if isinstance(route, URLPattern)
]

urlpatterns = [
    path("v1/", include((_routes, _app_name), _namespace)),
    re_path("", _without_a_session(_unknown), name="no-such-route"),
]
