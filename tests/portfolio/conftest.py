import pytest

from skilleval_web import workers
from tests.support.library import acting


@pytest.fixture(autouse=True)
def _records(transactional_db, provider, quick_retries, monkeypatch):
    """Nothing is worked on until the test says `work()`."""
    monkeypatch.setattr(workers, "wake", lambda: None)
    provider.respond = acting
