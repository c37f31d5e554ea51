import pytest
from playwright.sync_api import expect

from evals import services
from evals.engine.storage.versions import set_current, store_skill, store_suite
from evals.models import Batch, Skill
from tests.support import planted, searching
from tests.support.model_picker import choose_models
from tests.support.models import MODELS
from tests.support.runs import work

ACCEPT = "Accept as the current version"


@pytest.fixture(autouse=True)
def _planted(member, provider):
    provider.respond = searching.acting(searching.appending("Add <b>QUALITY 3</b>."))


@pytest.fixture
def batch():
    started = searching.start()
    work()
    return started


def stored(tasks):
    comparison = planted.comparison(tasks, quality=0)
    skill = store_skill(comparison.candidate).skill
    store_suite(skill, comparison.suite)
    return skill


def accept(member, batch):
    return member.post(f"/batches/{batch.id}/accept", follow=True).text


def versions():
    skill = Skill.objects.get()
    return skill.current.number, skill.versions.count()


def test_an_edit_is_asked_for_read_and_accepted(member, live_server, page, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    skill = stored(searching.TASKS)
    for name, cookie in member.cookies.items():
        page.context.add_cookies([{"name": name, "value": cookie.value, "url": live_server.url}])
    page.goto(f"{live_server.url}/skills/{skill.pk}")
    page.get_by_role("link", name="Improve…").click()
    choose_models(page)
    expect(page.locator("#preview")).to_contain_text(MODELS["judge_model"].rpartition(":")[2])
    page.get_by_role("button", name="Look for an edit").click()
    expect(page.locator("h1")).to_contain_text("Looking for an edit")
    work()
    expect(page.get_by_role("button", name=ACCEPT)).to_be_visible()
    page.get_by_role("link", name="greeter").click()
    expect(page.locator(".diff")).to_contain_text("+Add <b>QUALITY 3</b>.")
    page.get_by_role("button", name=ACCEPT).click()
    expect(page.locator("main")).to_contain_text("It became v2, which is the current version")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("greeter v1 is the current version")


def test_accepting_again_makes_no_further_version_even_after_an_undo(member, batch):
    for _ in range(2):
        assert "greeter v2 is the current version" in accept(member, batch)
    set_current(Skill.objects.get().versions.get(number=1))
    assert ACCEPT in member.get(f"/batches/{batch.id}/proposal").text
    accept(member, batch)
    assert versions() == (2, 2)


def test_a_proposal_says_in_words_what_it_adds(member, batch):
    assert "+0 tokens in and +0 out" in member.get(f"/batches/{batch.id}/proposal").text


def test_a_proposal_is_refused_once_its_base_or_its_proof_is_gone(member, batch):
    store_skill(planted.comparison(quality=1).candidate)
    assert "Nothing was changed. This edit was proven against v1" in accept(member, batch)
    set_current(Skill.objects.get().versions.get(number=1))
    services.add_rounds(batch.runs.get(kind="proof"), 1, None)
    assert "has no proven edit now" in accept(member, batch)
    assert versions() == (1, 2)


def test_a_search_takes_one_line_of_a_list(member):
    searching.start("trim", planted.comparison(searching.TASKS, body=searching.SECTIONS))
    assert Batch.objects.get().runs.count() > 1
    for address in ("/", "/runs"):
        text = member.get(address).text
        assert (text.count("Search for an edit of"), text.count("Trial for")) == (1, 0)


def test_a_small_suite_is_explained_without_a_command(member):
    skill = stored(3)
    given = MODELS | {"suite": skill.suite_versions().get().pk}
    text = member.post(f"/skills/{skill.pk}/trim", given).text
    assert "The suite is too small" in text and "eval generate" not in text
