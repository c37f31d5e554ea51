from functools import partial

import pytest

from evals.evidence.rendering import chromium
from tests.support.commands import missing
from tests.support.office import as_judged


@pytest.fixture
def judged(tmp_path):
    return partial(as_judged, tmp_path)


@pytest.fixture
def needs_chromium(needs_bubblewrap):
    if why := chromium.why_unavailable():
        missing(f"{why} Try `apt-get install chromium`.")


@pytest.fixture
def no_chromium(monkeypatch):
    monkeypatch.setattr(chromium, "PROGRAMS", ())
