from contextlib import ExitStack
from functools import cache

import pytest

from tests.upgrade.deployment import CHECKOUT
from tests.upgrade.snapshots import SNAPSHOTS, restored


def pytest_configure(config):
    config.addinivalue_line("markers", "steps(*actions): It runs for each such recorded step.")
    config.addinivalue_line("markers", "with_accounts: It runs only on a team's snapshots.")


def pytest_generate_tests(metafunc):
    """A test runs for each snapshot, and with the `steps` mark for each of its steps too."""
    if "snapshot" not in metafunc.fixturenames:
        return
    snapshots = SNAPSHOTS
    if metafunc.definition.get_closest_marker("with_accounts"):
        snapshots = [each for each in snapshots if "members" in each.record["access"]]
    if mark := metafunc.definition.get_closest_marker("steps"):
        steps = {each: each.steps_of(*mark.args, **mark.kwargs) for each in snapshots}
        cases = [_case(each, step) for each in snapshots for step in steps[each]]
        metafunc.parametrize(("snapshot", "step"), cases)
    else:
        metafunc.parametrize("snapshot", [_case(each) for each in snapshots])


def _case(snapshot, *more):
    """One worker takes all the tests of a snapshot, so that they can share its restored copy."""
    name = "-".join([str(snapshot), *more])
    return pytest.param(snapshot, *more, id=name, marks=pytest.mark.xdist_group(str(snapshot)))


@pytest.fixture(scope="module")
def upgrade():
    """Each module has its own copy of a snapshot, which is restored when it is first needed."""
    with ExitStack() as stack:
        yield cache(lambda each: stack.enter_context(restored(CHECKOUT, each, each.record)))


@pytest.fixture
def upgraded(upgrade, snapshot):
    return upgrade(snapshot)


@pytest.fixture
def deployment(upgraded):
    return upgraded.deployment
