import pytest

from tests.support.planted import acting


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()
