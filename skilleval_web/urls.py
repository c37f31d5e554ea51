from django.urls import include, path, register_converter
from django.urls.converters import IntConverter

from skilleval_web.team import health, operations, permissions, policy, spend


class IdConverter(IntConverter):
    """An id has no more digits than a database can take."""

    regex = "[0-9]{1,18}"


register_converter(IdConverter, "id")

urlpatterns = [
    path("healthz", health.health, name="health"),
    path("team/operations", operations.operations_page, name="operations"),
    path("team/policy", policy.policy_page, name="policy"),
    path("team/policy/allow", permissions.allow, name="allow"),
    path("team/spend", spend.spend_page, name="spend"),
    path("api/", include("skilleval_web.api.urls")),
    path("", include("skilleval_web.accounts.urls")),
    path("", include("skilleval_web.pages.urls")),
]

handler400 = "skilleval_web.pages.errors.bad_request"
handler403 = "skilleval_web.pages.errors.forbidden"
handler404 = "skilleval_web.pages.errors.not_found"
handler500 = "skilleval_web.pages.errors.server_error"
