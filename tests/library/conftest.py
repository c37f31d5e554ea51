import pytest

from tests.support.library import Repository, acting


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting


@pytest.fixture
def repository(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return Repository(project.folder)
