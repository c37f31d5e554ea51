"""Pages are judged by their pictures, through the engine and the real SDKs."""

import json

import pytest
from django.test import Client

from evals.evidence.rendering import chromium
from judges.questions import IMAGE_RULE
from skilleval_web.accounts.models import Role, User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.runs import evaluate

pytestmark = pytest.mark.django_db(transaction=True)

PAGE = "<!doctype html><h1>QUALITY {}</h1>"


def designing(path="index.html", page=PAGE):
    def answer(seen):
        source = page.replace("{}", str(sum(planted.qualities(seen.system))))
        if not seen.tools:
            return f"```html\n{source}\n```"
        writing = ("write_file", {"path": path, "content": source})
        return "Done." if seen.turn else Say("", tool_calls=[writing])

    return planted.acting(answer)


def run(runner, **options):
    return evaluate(planted.comparison(1), runner=runner, judge_orders="one", **options)


def kinds(summary):
    return [spot.kind for spot in summary.scores.blind_spots]


def sent(provider):
    return [seen for seen in provider.requests if seen.is_judge][-1]


def pictures_in(request):
    return json.dumps(request.body).count("image/png")


@pytest.mark.parametrize("runner", ["chat", "agent"])
def test_the_judge_gets_each_picture_beside_its_source(provider, needs_chromium, runner):
    provider.respond = designing()
    assert kinds(run(runner)) == []
    assert pictures_in(sent(provider)) == 2 and PAGE.format(2) in sent(provider).text
    assert sent(provider).system.count(IMAGE_RULE) == 1


def test_our_pages_show_the_picture_and_never_the_page(provider, needs_chromium):
    provider.respond = designing()
    run_id = run("chat").run.id
    client = Client()
    client.force_login(User.objects.create_user("lead", role=Role.EDITOR), PASSWORD_BACKEND)
    for address in ("tasks/0", "review"):
        shown = client.get(f"/runs/{run_id}/{address}").text
        assert shown.count('class="screens"') == 2 and "<h1>QUALITY" not in shown


def test_installing_chromium_mends_a_run_without_new_answers(provider, needs_chromium, monkeypatch):
    provider.respond = designing()
    with monkeypatch.context() as patched:
        patched.setattr(chromium, "PROGRAMS", ())
        (spot,) = run("agent").scores.blind_spots
    assert spot.kind == "page-not-seen" and "apt-get install chromium" in spot.fix
    provider.requests.clear()
    assert kinds(run("agent")) == []
    assert list(map(pictures_in, provider.requests)) == [2]


def test_an_edited_template_needs_no_chromium(provider, no_chromium):
    provider.respond = designing("base.html", "<!doctype html>{% block a %}QUALITY {}")
    assert kinds(run("agent")) == []


def test_a_run_with_no_judge_needs_no_chromium(provider, no_chromium):
    provider.respond = designing()
    tasks = [{"id": "a", "prompt": "Design it.", "assertions": {"must_contain": ["QUALITY 2"]}}]
    assert kinds(evaluate(planted.comparison(tasks), judge_provider="none")) == []


def test_a_judge_that_takes_no_images_has_not_seen_a_page(provider, needs_chromium, monkeypatch):
    for name, value in provider.env_for("compatible").items():
        monkeypatch.setenv(name, value)
    provider.respond = designing()
    assert kinds(run("chat", judge_model="compatible:m")) == ["unreadable-output"]


def test_a_loss_for_want_of_a_network_is_not_held_against_the_skill(provider, needs_chromium):
    def answer(seen):
        styles = "<link rel=stylesheet href=//cdn.invalid/a.css>QUALITY -3"
        return f"<html>{styles}</html>" if planted.qualities(seen.system) else "QUALITY 0"

    provider.respond = planted.acting(answer)
    summary = run("chat")
    (pair,), (spot,) = summary.pairs, summary.scores.blind_spots
    assert (pair.facts.score, pair.facts.denied) == (-3, ["candidate"])
    assert "drawn without cdn.invalid" in spot.detail
