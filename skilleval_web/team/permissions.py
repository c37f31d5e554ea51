"""An administrator allows one thing from a preview, so that the form keeps its files."""

from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event
from pydantic import ValidationError

from evals.engine.storage.transactions import lock_by_name
from evals.models import Policy
from evals.plans.permissions import Permission
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role


@require_POST
@needs(Role.ADMINISTRATOR)
def allow(request: HttpRequest) -> HttpResponse:
    posted = {"rule": request.POST.get("rule"), "name": request.POST.get("allowed", "")}
    try:
        permission = Permission.model_validate(posted)
    except ValidationError as error:
        raise BadRequest("There is no such rule.") from error
    if not permission.can_be_given:
        raise BadRequest("That cannot be allowed from here.")
    with transaction.atomic():
        lock_by_name("rules")
        Policy.current().give(permission)
    # The form asks for its preview again on this event.
    return trigger_client_event(HttpResponse(), "chosen")
