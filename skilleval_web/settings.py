"""Django's settings. Importing them writes nothing to disk."""

import hashlib
import secrets
from typing import Any

from evals.formats import limits
from skilleval_web import resources
from skilleval_web.environment import Environment

_environment = Environment.read()

HOME = _environment.home.expanduser().resolve()
HISTORY_FOLDER = str(HOME / "history")
LEASE_SECONDS = _environment.lease_seconds
# Runs from any other branch do not set a skill's standing.
MAIN_BRANCHES = _environment.main_branches
# `serve` keeps a key under HOME. Other commands sign nothing that outlives them.
SECRET_KEY = _environment.secret_key or secrets.token_urlsafe(50)
# Set by `serve`, which prints it in its sign-in link.
SIGN_IN_TOKEN = ""

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "db.sqlite3",
        "OPTIONS": {
            "timeout": 30,
            # A transaction that reads and then writes cannot wait for its turn otherwise.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
}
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
    "django_htmx",
    "evals",
    "skilleval_web.accounts",
    "skilleval_web.pages",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "skilleval_web.pages.security.content_security_policy",
    "django.middleware.common.CommonMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "skilleval_web.accounts.access.RoleMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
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
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [resources.STATIC]
# Straight from the package, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_NUMBER_FILES = limits.MAX_FILES

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
# Cookies ignore ports, and two folders may be served at once.
SESSION_COOKIE_NAME = f"skilleval-{hashlib.sha256(bytes(HOME)).hexdigest()[:8]}"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
