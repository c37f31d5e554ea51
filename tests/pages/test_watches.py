"""A watch spends only while the page says that it does."""

import pytest
from django.utils import timezone

from evals.models import Run, Skill, Watch
from evals.portfolio.watches import advance_watches, start_watching
from judges import drift
from skilleval_web.accounts.models import User
from skilleval_web.cli.reading.portfolio import change_watch
from tests.support import planted
from tests.support.api import Api
from tests.support.runs import evaluate, work


@pytest.fixture
def address(member, provider, monkeypatch):
    """The page of a skill that ada watches, and whose first check is waiting for a worker."""
    monkeypatch.setattr(drift, "PAIRS_PER_CHECK", 2)
    evaluate(planted.comparison(2))
    skill = Skill.objects.get()
    start_watching(skill, 7, "ada")
    advance_watches()
    provider.requests = []
    return f"/skills/{skill.pk}"


def calls_made(provider):
    for _ in range(3):
        advance_watches()
        work()
    return len(provider.requests)


@pytest.mark.parametrize("way", ["page", "api", "command"])
def test_stopping_a_watch_stops_its_check(address, member, provider, way):
    if way == "page":
        member.post(f"{address}/watch", {"stop": ""})
    elif way == "api":
        Api().delete("/api/v1/skills/greeter/watch")
    else:
        change_watch("greeter", None, 7, stop=True, yes=False)
    assert (calls_made(provider), Watch.objects.count()) == (0, 0)


def test_neither_archiving_nor_restoring_lets_a_watch_spend(address, member, provider):
    page = member.post(f"{address}/archive", follow=True).text
    assert "Its watch rests" in page
    Watch.objects.update(due_at=timezone.now())
    assert calls_made(provider) == 0
    page = member.post(f"{address}/archive", {"restore": ""}, follow=True).text
    assert "It is measured again every 7 days" in page
    assert calls_made(provider) == 0


def test_setting_a_watch_twice_buys_one_check(address, member, provider):
    member.post(f"{address}/watch", {"every": "7"})
    calls_made(provider)
    assert Run.objects.count() == 2


def test_a_removed_members_watch_is_pointed_out_until_it_is_taken_over(address, member):
    User.objects.create_user("ada", is_active=False)
    assert "ada is no longer a member" in member.get(address).text
    page = member.post(f"{address}/watch", {"every": "7"}, follow=True).text
    assert "no longer a member" not in page
