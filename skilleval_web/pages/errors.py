"""Pages for when there is nothing else to show."""

from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from evals.documents import UnreadableDocumentError
from evals.formats.limits import MAX_FILES, MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES, MB
from skilleval_web.api.base import error_response

_TOO_LARGE = "The upload is too large"
_UPLOAD_ADVICE = (
    f"It may hold {MAX_FILES:,} files and {MAX_UPLOAD_BYTES // MB} MB. "
    "Choose only what the skill needs."
)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFilesSent | RequestDataTooBig):
        return _bare(400, _TOO_LARGE, _UPLOAD_ADVICE)
    return _bare(400, "That request cannot be read", "Check the address.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 403, "You may not do that", f"{exception} Ask an administrator.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "It has expired, or came from another site. Go back, reload the page and try again."
    return _bare(403, "That form was not accepted", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 404, "There is no such page", "It may have been deleted with its skill.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _bare(500, "Something went wrong", "The server's log has the details.")


def _page(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    return render(request, "error.html", {"title": title, "advice": advice}, status=status)


def _bare(status: int, title: str, advice: str) -> HttpResponse:
    """Render the page without the session, which may be what failed."""
    return HttpResponse(
        render_to_string("error.html", {"title": title, "advice": advice}), status=status
    )


class UnreadableRecordMiddleware(MiddlewareMixin):
    """A damaged record is named, so that it is not taken for a fault of the server."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, UnreadableDocumentError):
            return _page(request, 500, "This record cannot be read", str(exception))
        return None


class WrongMethodMiddleware(MiddlewareMixin):
    """Django answers with a blank page when a button's address is opened as a link."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and not response.content:
            advice = "Nothing was done. Go back to the page, and press its button again."
            response.content = _page(request, 405, "That address is not a page", advice).content
        return response


class LargeBodyMiddleware(MiddlewareMixin):
    """The web server has not kept all of such a body, so nothing may read it."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if not length.isdecimal() or int(length) <= MAX_UNPACKED_BYTES:
            return None
        if request.path.startswith("/api/"):
            return error_response(413, [(None, f"{_TOO_LARGE}. {_UPLOAD_ADVICE}")])
        return _bare(413, _TOO_LARGE, _UPLOAD_ADVICE)
