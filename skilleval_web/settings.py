"""Django's settings. Importing them writes nothing to disk."""

import hashlib
import secrets
from datetime import timedelta

from evals.formats import limits
from skilleval_web import resources
from skilleval_web.deployment import CONNECTION_WAIT_SECONDS as CONNECTION_WAIT_SECONDS
from skilleval_web.deployment import Deployment, database

_deployment = Deployment.read()

HOME = _deployment.home.expanduser().resolve()
IS_TEAM = _deployment.is_team
BROKER_URL = _deployment.broker_url
PUBLIC_URL = _deployment.url
# A team's processes share no disk.
HISTORY_FOLDER = "" if IS_TEAM else str(HOME / "history")
LEASE_SECONDS = _deployment.lease_seconds
OUTAGE_SECONDS = _deployment.outage_seconds
# Runs from any other branch do not set a skill's status.
MAIN_BRANCHES = _deployment.main_branches
TOOLCHAIN = _deployment.toolchain
SANDBOX = _deployment.sandbox
# `serve` keeps a key under HOME. Other commands sign nothing that outlives them.
SECRET_KEY = _deployment.secret_key or secrets.token_urlsafe(50)
# `serve` sets this, and prints it in its sign-in link.
SIGN_IN_TOKEN = ""
OIDC = _deployment.oidc

DATABASES = {"default": database(_deployment)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "evals",
    "skilleval_web.accounts",
    "skilleval_web.api",
    "skilleval_web.pages",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "skilleval_web.pages.security.content_security_policy",
    "skilleval_web.pages.errors.LargeBodyMiddleware",
    "django.middleware.common.CommonMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "skilleval_web.accounts.signed_out.SignInMiddleware",
    "skilleval_web.accounts.access.RoleMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "skilleval_web.pages.errors.UnreadableRecordMiddleware",
    "skilleval_web.pages.errors.WrongMethodMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "skilleval_web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [resources.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "skilleval_web.pages.navigation.deployment",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [resources.STATIC]
# They are served straight from the package, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_NUMBER_FILES = limits.MAX_FILES
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.MAX_UPLOAD_BYTES

_LOOPBACK = ["127.0.0.1", "localhost", "[::1]"]
_is_public = _deployment.address.hostname not in (None, "::1", *_LOOPBACK)
ALLOWED_HOSTS = [*_LOOPBACK, *([str(_deployment.address.hostname)] if _is_public else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
USES_TLS = _deployment.address.scheme == "https"
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = USES_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = USES_TLS
SECURE_HSTS_SECONDS = 30 * 24 * 3600 if USES_TLS else 0
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# These ask for TLS, which a server that answers only to loopback names has no use for.
_TLS_CHECKS = ["security.W004", "security.W008", "security.W012", "security.W016"]
SILENCED_SYSTEM_CHECKS = [] if _is_public else _TLS_CHECKS

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATION = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATION}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATION}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATION}.UserAttributeSimilarityValidator"},
]
CSRF_FAILURE_VIEW = "skilleval_web.pages.errors.stale_form"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
if not IS_TEAM:
    # Cookies ignore ports, and two folders may be served at once.
    SESSION_COOKIE_NAME = f"skilleval-{hashlib.sha256(bytes(HOME)).hexdigest()[:8]}"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By name alone, anybody could lock anybody out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
