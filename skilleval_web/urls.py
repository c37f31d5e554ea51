from django.urls import include, path

from skilleval_web.accounts.views import sign_in

urlpatterns = [
    path("sign-in", sign_in, name="sign-in"),
    path("", include("skilleval_web.pages.urls")),
]
