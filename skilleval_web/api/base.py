"""What every route of the API shares: who may come in, and what an error looks like."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.utils import timezone
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError
from ninja.security import HttpBearer

from evals.engine.runs.control import RunStateError
from evals.formats.findings import InputError
from evals.plans.options import OptionError
from skilleval_web.accounts.access import check_role, usual_role
from skilleval_web.accounts.models import Token

# A token's last use is noted only this often, so that polling does not write on every request.
LAST_USE_PRECISION = timedelta(minutes=5)

logger = logging.getLogger(__name__)


class ApiError(Exception):
    def __init__(self, status: int, field: str | None, *messages: str) -> None:
        super().__init__(*messages)
        self.status, self.field, self.messages = status, field, messages


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if found := Token.find(token):
            check_role(found.granted_role, usual_role(request))
            if not found.last_used_at or timezone.now() - found.last_used_at > LAST_USE_PRECISION:
                Token.objects.filter(pk=found.pk).update(last_used_at=timezone.now())
        return found


def token_of(request: HttpRequest) -> Token:
    token: Token = request.auth  # type: ignore[attr-defined]
    return token


def error_response(status: int, problems: Iterable[tuple[str | None, str]]) -> JsonResponse:
    errors = [{"field": field, "message": message} for field, message in problems]
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"errors": errors}, status=status, headers=headers)


def how_to_send_a_file(name: str) -> str:
    return f"Send it as a file, in multipart/form-data, as in curl -F {name}=@PATH."


def _field_and_problem(error: dict[str, Any]) -> tuple[str, str]:
    """An error's place is the part of the request, the parameter, and then a form's field."""
    part, *names = error["loc"][:3]
    if part == "file":
        return names[0], how_to_send_a_file(names[0])
    return names[-1], error["msg"]


def _explain(request: HttpRequest, error: object) -> JsonResponse:
    match error:
        case ApiError():
            return error_response(
                error.status, [(error.field, message) for message in error.messages]
            )
        case InputError():
            return error_response(422, [(None, str(finding)) for finding in error.errors])
        case OptionError():
            return error_response(
                422, [("suite" if error.field == "tasks" else error.field, str(error))]
            )
        case ValidationError():
            return error_response(422, map(_field_and_problem, error.errors))
        case AuthenticationError():
            return error_response(401, [("Authorization", "Send a live token, as: Bearer TOKEN")])
        case PermissionDenied():
            return error_response(403, [("Authorization", str(error))])
        case Http404():
            return error_response(404, [(None, "There is no such thing.")])
        case RunStateError():
            return error_response(409, [("status", str(error))])
        case SuspiciousOperation() | MultiPartParserError():
            return error_response(400, [(None, f"The request cannot be read: {error}")])
    logger.exception("An API request failed")
    return error_response(500, [(None, "The server failed; its log has the details.")])


# Ninja's own documentation page would load scripts from another host.
api = NinjaAPI(title="skilleval", version=version("skilleval"), auth=BearerToken(), docs_url=None)
for kind in (Exception, Http404, ValidationError, AuthenticationError):
    api.add_exception_handler(kind, _explain)
