import pytest

from tests.support.library import acting


@pytest.fixture(autouse=True)
def _records(transactional_db, provider, quick_retries):
    """Nothing is worked on until the test says `work()`."""
    provider.respond = acting
