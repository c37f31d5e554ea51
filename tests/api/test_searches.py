from evals.models import Batch, Policy
from skilleval_web.api.models import Callback
from tests.support import planted
from tests.support.api import problem
from tests.support.models import MODELS
from tests.support.runs import work
from tests.support.searching import SECTIONS, TASKS, acting, appending

SKILL = {
    "SKILL.md": planted.skill_text(quality=0, body=SECTIONS),
    "tasks.yaml": planted.suite_text(TASKS),
}


def start(api, goal="improve", headers=None, **fields):
    return api.start("searches", headers, goal=goal, skill=SKILL, **MODELS | fields)


def test_a_search_calls_back_once_and_only_when_its_proposal_is_there(api, provider):
    provider.respond = acting(appending("Add QUALITY 3."))
    Policy.objects.create(pk=1, callback_hosts=["127.0.0.1"])
    batch_id = start(api, callback_url="http://127.0.0.1/hook").json()["id"]
    work()
    report = api.get(f"/api/v1/batches/{batch_id}").json()["report"]
    assert "+Add QUALITY 3." in report["proposal"]["diff"]
    proof = Batch.objects.get().runs.get(kind="proof")
    assert Callback.objects.get().created_at > proof.created_at


def test_a_trials_evidence_names_the_edit_and_what_it_was_set_against(api):
    start(api, "trim")
    trial = Batch.objects.get().runs.first()
    pair = api.get(f"/api/v1/runs/{trial.id}/pairs?limit=1").json()["items"][0]
    assert (pair["baseline"]["label"], pair["candidate"]["label"]) == ("greeter v1", "the edit")


def test_a_key_repeats_only_the_same_goal_and_options(api):
    key = {"Idempotency-Key": "one"}
    first, again = (start(api, headers=key, max_rounds=10).json()["id"] for _ in range(2))
    assert first == again
    assert start(api, "trim", key, max_rounds=10).status_code == 409
    assert start(api, "improve", key, max_rounds=11).status_code == 409


def test_an_estimate_starts_nothing(api):
    assert start(api, "trim", estimate_only="true").json()["calls"] > 0
    assert not Batch.objects.exists()


def test_an_option_that_a_search_would_ignore_is_refused(api):
    assert problem(start(api, runs=3)) == (422, "runs")
