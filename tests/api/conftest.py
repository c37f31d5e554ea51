import pytest

from tests.support.api import Api
from tests.support.library import acting


@pytest.fixture
def api(transactional_db, provider):
    """Nothing is worked on until the test says `work()`."""
    provider.respond = acting
    return Api()
