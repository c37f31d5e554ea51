"""Where a company's cloud serves a model. Its SDK finds the credentials by itself."""

from dataclasses import dataclass

from evals.providers.errors import FatalError
from evals.providers.settings import checked_address, checked_name, setting


@dataclass(frozen=True)
class Cloud:
    sign_in_advice: str
    # This is apart from the row's own, which a repository's config file may set. Credentials that
    # an SDK finds must go only to an address that the user chose.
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
