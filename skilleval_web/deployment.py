"""The SKILLEVAL_ variables. The prefix keeps out the settings of the project that we run in."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from pydantic import BaseModel, BeforeValidator, Field, SecretStr, ValidationError, field_validator

from evals.workspace.toolchain import toolchain_folder

PREFIX = "SKILLEVAL_"
SHORTEST_SECRET_KEY = 32

Names = Annotated[list[str], BeforeValidator(lambda text: text.replace(",", " ").split())]
CONNECTIONS_PER_PROCESS = 6
# A process may take this long to notice that the database is back.
CONNECTION_WAIT_SECONDS = 10


class SettingError(Exception):
    """A variable is missing or wrong. The message never holds its value."""


class OidcClient(NamedTuple):
    issuer: str
    client_id: str
    client_secret: SecretStr
    domains: list[str]


class Deployment(BaseModel):
    home: Path = Path(".skilleval")
    database_url: str = ""
    broker_url: str = ""
    secret_key: str = ""
    url: str = ""
    lease_seconds: float = Field(default=30, gt=0, allow_inf_nan=False)
    outage_seconds: float = Field(default=600, ge=0, le=30 * 24 * 3600)
    main_branches: Names = ["main", "master"]
    toolchain: str = ""
    sandbox: Literal["", "bubblewrap", "container"] = ""
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_domains: Names = []

    @classmethod
    def read(cls) -> Self:
        given = {name: os.environ.get(PREFIX + name.upper()) for name in cls.model_fields}
        try:
            deployment = cls.model_validate({k: value for k, value in given.items() if value})
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            raise SettingError(f"{PREFIX}{str(first['loc'][0]).upper()}: {problem}.") from None
        deployment._check_together()
        return deployment

    @property
    def is_team(self) -> bool:
        return bool(self.database_url)

    @property
    def address(self) -> SplitResult:
        return urlsplit(self.url)

    @property
    def oidc(self) -> OidcClient | None:
        client = OidcClient(
            self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret, self.oidc_domains
        )
        return client if any(client) else None

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: str) -> str:
        if not url.startswith(("postgres://", "postgresql://")):
            raise ValueError("write it as postgresql://user:password@host/database")
        return url

    @field_validator("url")
    @classmethod
    def _is_an_origin(cls, url: str) -> str:
        parts = urlsplit(url.rstrip("/"))
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path:
            raise ValueError("write it as https://skilleval.example.com, with no path")
        return parts.geturl()

    @field_validator("toolchain")
    @classmethod
    def _is_a_toolchain(cls, written: str) -> str:
        try:
            return str(toolchain_folder(written))
        except ValueError as error:
            raise ValueError(f"it {error}") from error

    @field_validator("oidc_issuer")
    @classmethod
    def _is_an_issuer(cls, url: str) -> str:
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
        is_secure = parts.scheme == "https" and parts.hostname
        if not (is_secure or is_local) or parts.query or "/.well-known/" in parts.path:
            raise ValueError("write it as https://login.example.com, without /.well-known/")
        return url

    @field_validator("oidc_domains")
    @classmethod
    def _are_domains(cls, written: list[str]) -> list[str]:
        domains = [each.lower().removeprefix("@") for each in written]
        if not all(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", each) for each in domains):
            raise ValueError("write them as example.com,example.org, with no wildcard")
        return domains

    def _check_together(self) -> None:
        if self.broker_url and not self.is_team:
            raise SettingError(f"{PREFIX}BROKER_URL needs {PREFIX}DATABASE_URL, for the workers.")
        if self.is_team and len(self.secret_key) < SHORTEST_SECRET_KEY:
            raise SettingError(
                f"{PREFIX}SECRET_KEY must be set, to {SHORTEST_SECRET_KEY} characters or more. "
                "Make one with: openssl rand -hex 32"
            )
        if self.oidc:
            needed = {f"OIDC_{name.upper()}": value for name, value in self.oidc._asdict().items()}
            needed["DATABASE_URL"] = self.database_url
            if unset := [PREFIX + name for name, value in needed.items() if not value]:
                raise SettingError(f"Single sign-on also needs {', '.join(unset)}.")


def database(deployment: Deployment) -> dict[str, Any]:
    return _postgresql(deployment.database_url) if deployment.is_team else _sqlite(deployment)


def _sqlite(deployment: Deployment) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": deployment.home.expanduser().resolve() / "db.sqlite3",
        "OPTIONS": {
            "timeout": 30,
            # A transaction that reads and then writes cannot wait for its turn otherwise.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }


def _postgresql(url: str) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        problem = "cannot be read; percent-encode any special characters in the password"
        raise SettingError(f"{PREFIX}DATABASE_URL {problem}.") from None
    parsed["OPTIONS"] = {
        "connect_timeout": 5,
        # A frozen process must not hold a run's lock for good.
        "options": "-c idle_in_transaction_session_timeout=60s",
        "pool": {
            "min_size": 1,
            "max_size": CONNECTIONS_PER_PROCESS,
            "timeout": CONNECTION_WAIT_SECONDS,
            # Starting afresh often keeps the pool's back-off from outlasting an outage.
            "reconnect_timeout": 3,
        },
        **parsed.get("OPTIONS", {}),
    }
    return parsed
