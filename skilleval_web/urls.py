from django.urls import include, path

from skilleval_web.team import health, policy, spend

urlpatterns = [
    path("healthz", health.health, name="health"),
    path("team/policy", policy.policy_page, name="policy"),
    path("team/spend", spend.spend_page, name="spend"),
    path("api/", include("skilleval_web.api.urls")),
    path("", include("skilleval_web.accounts.urls")),
    path("", include("skilleval_web.pages.urls")),
]
