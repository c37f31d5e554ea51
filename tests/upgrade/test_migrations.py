import hashlib

import pytest

from tests.upgrade.deployment import CHECKOUT
from tests.upgrade.snapshots import FORMATS


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_migrations_are_never_edited(folder):
    """A user's database has them recorded as applied, so an edit would never reach it."""
    lines = (folder / "migrations.sha256").read_text("utf-8").splitlines()
    released = {name: digest for digest, name in map(str.split, lines)}
    now = {name: hashlib.sha256((CHECKOUT / name).read_bytes()).hexdigest() for name in released}
    assert now == released != {}
