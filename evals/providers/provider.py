"""A row of the provider table, and how it is configured from the environment."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, get_args, runtime_checkable
from urllib.parse import urlsplit

from evals.providers.errors import FatalError
from evals.providers.messages import Effort, Relayed, Reply, Request
from evals.providers.settings import (
    checked_address,
    checked_headers,
    checked_name,
    setting,
    timeout_seconds,
)

WORKSPACE_VARIABLE = "ANTHROPIC_WORKSPACE_ID"


@dataclass(frozen=True)
class Cloud:
    """Where a company's cloud serves a model. Its SDK finds the credentials by itself."""

    sign_in_advice: str
    # A repository's config file may set `Provider.address_variable`, but not this variable:
    # credentials that an SDK finds must go only to an address that the user chose.
    address_variable: str
    region_variables: tuple[str, ...] = ()
    default_region: str = ""
    project_variables: tuple[str, ...] = ()
    # Foundry's address follows from the name of a resource.
    resource_variable: str = ""
    address_of_resource: str = ""
    secret_variables: tuple[str, ...] = ()

    def address(self) -> str:
        resource = setting(self.resource_variable)
        usual = self.address_of_resource.format(resource) if resource else ""
        return setting(self.address_variable) or usual

    def checked_address(self, provider: str) -> str:
        checked_address(self.address_variable)
        checked_name(self.resource_variable)
        if self.resource_variable and not self.address():
            raise _missing("resource", provider, (self.resource_variable, self.address_variable))
        return self.address()

    def checked_region(self, provider: str) -> str:
        region = checked_name(*self.region_variables) or self.default_region
        if self.region_variables and not region:
            raise _missing("region", provider, self.region_variables)
        return region

    def checked_project(self, provider: str) -> str:
        project = checked_name(*self.project_variables)
        if self.project_variables and not project:
            raise _missing("project", provider, self.project_variables)
        return project


def _missing(what: str, provider: str, variables: tuple[str, ...]) -> FatalError:
    return FatalError(f"There is no {what} for {provider}. Set {' or '.join(variables)}.")


@dataclass(frozen=True)
class Dialect:
    """How a service's Chat Completions differ. The defaults are what most of them accept."""

    client: Literal["openai", "azure", "plain"] = "plain"
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    takes_schema: bool = True  # otherwise it promises only JSON, and the prompt holds the schema
    cache_key: bool = False
    # Some models cache only up to a mark, which goes at the end of the skill.
    cache_marks: Literal["openai", "claude"] | None = None
    effort_form: Literal["openai", "deepseek", "openrouter"] = "openai"


@dataclass(frozen=True)
class Connection:
    key: str = field(repr=False)
    address: str
    timeout_seconds: float
    version: str
    dialect: Dialect
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    region: str = ""
    project: str = ""


class Adapter(Protocol):
    """An adapter calls one model, from many threads. It is built from a name and a Connection."""

    def send(self, request: Request) -> Reply: ...


@runtime_checkable
class Relaying(Protocol):
    def relay(self, relayed: Relayed) -> Reply:
        """The reply's `echo` is the body for the client."""


@dataclass(frozen=True)
class Provider:
    name: str
    adapter: str  # `module:class`, imported on first use because an SDK takes seconds to load
    key_variables: tuple[str, ...] = ()  # in the order that the SDK itself prefers them
    needs_key: bool = True
    address_variable: str = ""
    default_address: str = ""  # without one, the variable must be set
    api_path: str = ""  # added to an address that has no path
    version_variable: str = ""
    headers_variable: str = ""
    workspace_variable: str = ""
    cloud: Cloud | None = None
    default_model: str = ""
    dialect: Dialect = Dialect()
    bare_names: str | None = None  # pattern of the model names that need no `provider:`
    price_id: str | None = None  # as genai-prices knows it
    free: bool = False
    # A provider takes tools only if none of its models refuses or silently drops them.
    takes_tools: bool = False
    # A provider takes images only if all of its current models do.
    takes_images: bool = False
    default_max_tokens: int = 8192
    efforts: tuple[Effort, ...] = get_args(Effort)  # those that its API can express
    context_advice: str = "shorten the task or the skill."
    extra: str = ""  # the optional dependencies that bring `extra_modules`
    extra_modules: tuple[str, ...] = ()

    def key_variable(self) -> str:
        """Name the variable whose key is in use, or "" if none is set."""
        return next((name for name in self.key_variables if setting(name)), "")

    def usual_key_variable(self) -> str:
        """Name the variable that a message should advise."""
        own = f"{self.name.upper()}_API_KEY"
        return own if own in self.key_variables else self.key_variables[0]

    def has_key(self) -> bool:
        return bool(self.key_variable())

    def address(self) -> str:
        """Give the configured base URL, or "" for the provider's own."""
        return self.cloud.address() if self.cloud else setting(self.address_variable)

    def secrets(self) -> list[str]:
        """Give every value that a message must not show."""
        variables = self.key_variables + (self.cloud.secret_variables if self.cloud else ())
        lines = setting(self.headers_variable).split("\n")
        values = [line.partition(":")[2].strip().removeprefix("Bearer ") for line in lines]
        return [*map(setting, variables), *values]

    def address_advice(self) -> str:
        variable = self.cloud.address_variable if self.cloud else self.address_variable
        return f" Check {variable}." if setting(variable) else ""

    def credentials_advice(self) -> str:
        if self.cloud and not self.has_key():
            return self.cloud.sign_in_advice
        return f"Check the key in {self.key_variable() or ' or '.join(self.key_variables)}."

    def connection(self) -> Connection:
        """Read the environment, or raise FatalError naming a variable that is wrong."""
        connection = Connection(
            key=self._checked_key(),
            address=self._checked_address(),
            timeout_seconds=timeout_seconds(),
            version=setting(self.version_variable),
            dialect=self.dialect,
            headers=tuple(self._checked_headers().items()),
        )
        if self.cloud is None:
            return connection
        return replace(
            connection,
            address=self.cloud.checked_address(self.name),
            region=self.cloud.checked_region(self.name),
            project=self.cloud.checked_project(self.name),
        )

    def _checked_headers(self) -> dict[str, str]:
        headers = checked_headers(self.headers_variable)
        if workspace := checked_name(self.workspace_variable):
            headers["anthropic-workspace-id"] = workspace
        return headers

    def _checked_key(self) -> str:
        if self.needs_key and self.key_variables and not self.has_key():
            names = " or ".join(self.key_variables)
            raise FatalError(
                f"There is no key for {self.name}. Set {names} in skilleval's environment."
            )
        key = setting(self.key_variable())
        if not (key.isascii() and key.isprintable()):
            raise FatalError(f"{self.key_variable()} holds characters that no key has.")
        return key

    def _checked_address(self) -> str:
        address = checked_address(self.address_variable) or self.default_address
        if self.address_variable and not address:
            raise FatalError(f"There is no address for {self.name}. Set {self.address_variable}.")
        if self.api_path and not urlsplit(address).path.strip("/"):
            return address.rstrip("/") + self.api_path
        return address
