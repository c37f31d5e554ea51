import pytest

from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.planted import acting
from tests.support.services import Postgres, Redis
from tests.support.team import Team


@pytest.fixture(scope="package")
def _running_team(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        Postgres() as postgres,
        Redis() as redis,
        FakeProvider() as provider,
        Team(tmp_path_factory.mktemp("team"), postgres, redis, provider) as team,
    ):
        clear_provider_variables(patch)
        team.open()
        team.workers = [team.worker(), team.worker()]
        yield team


@pytest.fixture
def team(_running_team):
    """One deployment serves every test, and each must leave it working."""
    provider = _running_team.provider
    provider.respond, provider.delay, provider.peak_in_flight = acting(), 0, 0
    provider.requests.clear()
    yield _running_team
    _running_team.query("DELETE FROM evals_policy")
    print(_running_team.log()[-4000:])
