import json

import pytest
from django.utils import timezone

from evals.engine.runs import control
from evals.models import Alert, Policy, Run, Skill, SkillStatus, Watch
from evals.plans.options import OptionError
from evals.portfolio.watches import monthly_cost, start_watching
from judges import drift
from skilleval_web.chores import do_chores
from skilleval_web.cli.reading.portfolio import show_portfolio
from tests.support import planted
from tests.support.api import Api
from tests.support.fake_provider import Fail
from tests.support.listener import Listener
from tests.support.runs import evaluate, start, work


def answering(with_skill, without):
    return planted.acting(lambda s: f"QUALITY {with_skill if 'QUALITY' in s.system else without}")


def chores(times=1):
    for _ in range(times):
        do_chores()
        work()


def next_week(times):
    Watch.objects.update(due_at=timezone.now())
    chores(times)


def new_runs():
    return [run.kind for run in Run.objects.order_by("created_at")][2:]


@pytest.fixture
def slack(monkeypatch):
    """A skill that helps is watched, and has had its first check."""
    monkeypatch.setattr(drift, "PAIRS_PER_CHECK", 8)
    with Listener() as listener:
        Policy.objects.create(pk=1, alert_webhook=f"http://{listener.host}/hook")
        evaluate(planted.comparison(2, quality=3), judge_orders="one")
        start_watching(Skill.objects.get(), 7, "ada")
        chores(2)
        yield listener


def test_an_unchanged_model_is_sampled_afresh_when_due_and_raises_no_alert(slack, provider):
    provider.requests.clear()
    chores()
    assert provider.requests == []
    next_week(3)
    assert (len(provider.requests), new_runs(), slack.requests) == (24, ["comparison"], [])
    assert monthly_cost(Skill.objects.get(), 1) == 30 * monthly_cost(Skill.objects.get(), 30) > 0


@pytest.mark.parametrize(
    ("with_skill", "without", "cause", "advice"),
    [(0, 0, "skill got worse", "fix"), (3, 3, "model caught up", "measure-more")],
)
def test_a_drop_is_confirmed_and_explained_once(
    slack, provider, capsys, with_skill, without, cause, advice
):
    provider.respond = answering(with_skill, without)
    next_week(4)
    assert new_runs() == ["comparison", "comparison", "rematch", "rematch"]
    (message,) = (json.loads(request.body)["text"] for request in slack.requests)
    assert "from +3.00 to 0.00" in message and cause in message
    assert SkillStatus.objects.get().advice == advice
    show_portfolio(None, as_json=False, html=None)
    assert f"Alert: {message}" in " ".join(capsys.readouterr().out.split())
    next_week(3)
    api = Api()
    (alert,) = api.get("/api/v1/alerts").json()["items"]
    assert (alert["cause"], len(slack.requests)) == (cause.replace(" ", "-"), 1)
    assert api.post(f"/api/v1/alerts/{alert['id']}/dismiss").json()["dismissed_at"]
    assert SkillStatus.objects.get().advice == "measure-more"


def test_a_drop_that_the_second_sample_does_not_show_raises_no_alert(slack, provider):
    provider.respond = answering(0, 0)
    next_week(1)
    provider.respond = answering(3, 0)
    chores(3)
    assert (new_runs(), Alert.objects.count()) == (["comparison"] * 2, 0)


def test_an_outage_is_no_drop(slack, provider):
    provider.respond = lambda seen: Fail(400, "too-long")
    next_week(3)
    assert (new_runs(), Alert.objects.count()) == (["comparison"], 0)
    assert Api().get("/api/v1/skills/greeter/watch").json()["problem"]


def test_an_alert_claims_no_cause_that_was_not_judged_and_a_new_version_outlives_it(
    slack, provider
):
    provider.respond = answering(0, 0)
    next_week(2)
    do_chores()
    for run in Run.objects.filter(kind="rematch"):
        control.cancel(run, "No.")
    do_chores()
    assert Alert.objects.get().message.endswith(
        "samples. Not all the new answers could be judged against the old ones."
    )
    provider.respond = planted.acting()
    evaluate(planted.comparison(quality=3, body="Mended."), judge_orders="one")
    assert SkillStatus.objects.get().advice == "keep"


def test_a_check_waits_for_a_new_version_and_takes_it_for_no_drop(slack):
    start(planted.comparison(2, quality=0), judge_orders="one")
    next_week(1)
    chores(3)
    assert new_runs() == ["comparison"] * 2 and Alert.objects.count() == 0
    assert Watch.objects.get().reference.candidate.number == 2


def test_a_check_that_misses_its_suites_own_bar_still_counts(slack, provider):
    provider.respond = answering(0, 0)
    next_week(1)
    # As a graded task does that falls below its pass_threshold.
    Run.objects.update(exit_code=1)
    do_chores()
    assert Watch.objects.get().stage == "confirming"


def test_a_skill_that_was_never_measured_cannot_be_watched():
    start()
    with pytest.raises(OptionError, match="before you watch"):
        start_watching(Skill.objects.get(), 7, "")
