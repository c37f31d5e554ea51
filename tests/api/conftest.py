import pytest

from skilleval_web import workers
from tests.support.api import Api
from tests.support.library import acting


@pytest.fixture
def api(transactional_db, provider, monkeypatch):
    """Nothing is worked on until the test says `work()`."""
    monkeypatch.setattr(workers, "wake", lambda: None)
    provider.respond = acting
    return Api()
