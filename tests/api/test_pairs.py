"""The API gives each pair's evidence, and the files that its answers made."""

from evals.engine.storage import pruning
from evals.workspace.changes import FileState
from tests.support import planted
from tests.support.api import Api, problem
from tests.support.fake_provider import Fail
from tests.support.graded import graded_comparison, grading
from tests.support.made_work import PAGE, SKILL_PATH, TEST_OUTPUT, made, run_that_made
from tests.support.runs import evaluate, start, start_batch, work


def pairs(api, run, **query):
    return api.get(f"/api/v1/runs/{run.id}/pairs", query).json()["items"]


def test_a_viewer_gets_a_pairs_answers_actions_checks_judgements_and_files(api):
    (pair,) = pairs(Api("viewer"), run_that_made().run)
    candidate = pair["candidate"]
    assert (pair["taskId"], pair["status"], pair["score"]) == ("t1", "scored", -2)
    assert candidate["answer"]["actions"][1]["text"] == f"python {SKILL_PATH}"
    assert [(c["passed"], c["counts"]) for c in candidate["checks"]] == [
        (False, True),
        (False, False),
    ]
    assert candidate["checks"][0]["detail"] == TEST_OUTPUT
    assert "B4: 30" in candidate["answer"]["files"][0]["text"]
    assert [each["winner"] for each in pair["judgements"]] == ["baseline", "baseline"]


def test_pairs_come_in_pages_by_task_and_round(api):
    run = evaluate(planted.comparison(3), runs=2).run
    page = api.get(f"/api/v1/runs/{run.id}/pairs?limit=2&offset=1").json()
    assert page["count"] == 6
    assert [(each["taskId"], each["round"]) for each in page["items"]] == [("t1", 2), ("t2", 1)]
    assert {each["taskId"] for each in pairs(api, run, task="t3")} == {"t3"}


def test_a_batch_gives_the_pairs_of_all_its_runs(api):
    batch = start_batch(2)
    work()
    items = api.get(f"/api/v1/batches/{batch.id}/pairs?task=t1").json()["items"]
    assert sorted(each["runId"] for each in items) == sorted(run.id for run in batch.all_runs())


def test_a_graded_pair_has_each_arms_marks(api, provider):
    provider.respond = grading(baseline=0)
    (pair,) = pairs(api, evaluate(graded_comparison(quality=100)).run)
    totals = {j["side"]: sum(mark["score"] for mark in j["dimensions"]) for j in pair["judgements"]}
    assert totals == {"baseline": 0, "candidate": 100}


def test_a_pair_without_a_score_says_why(api, provider):
    provider.respond = lambda seen: Fail(400)
    run = start(planted.comparison(1))
    assert [(each["status"], each["score"]) for each in pairs(api, run)] == [("pending", None)]
    work()
    (pair,) = pairs(api, run)
    assert (pair["status"], pair["score"]) == ("unscored", None) and "400" in pair["reason"]


def test_a_pruned_pair_keeps_its_score_and_which_checks_passed(api):
    run = run_that_made().run
    address = pairs(api, run)[0]["candidate"]["answer"]["files"][0]["url"]
    pruning.prune(days=0)
    (pair,) = pairs(api, run)
    assert (pair["pruned"], pair["score"], pair["candidate"]["answer"]) == (True, -2, None)
    assert pair["baseline"]["checks"][0]["passed"]
    assert api.get(address).status_code == 404


def test_an_unknown_task_is_refused(api):
    assert problem(api.get(f"/api/v1/runs/{start().id}/pairs?task=%00")) == (422, "task")


def test_a_file_is_only_ever_a_download(api):
    run = run_that_made(made(passes=False, files={'a"\r\nSet-Cookie: x\udcff.html': PAGE})).run
    response = api.get(pairs(api, run)[0]["candidate"]["answer"]["files"][0]["url"])
    assert (response.content, response["Content-Type"]) == (PAGE, "application/octet-stream")
    assert response["Content-Disposition"].startswith("attachment;")
    assert response["Content-Disposition"].isprintable()
    assert response["Content-Security-Policy"].startswith("sandbox;")


def test_a_link_is_described_and_never_followed(api):
    run = run_that_made(made(passes=False, files={"key": FileState("link", b"../secret")})).run
    (file,) = pairs(api, run)[0]["candidate"]["answer"]["files"]
    assert (file["url"], file["problem"]) == (None, "a link to ../secret")
    for place in ("0/rounds/1/candidate", "0/rounds/1/other", f"{'9' * 30}/rounds/1/baseline"):
        assert api.get(f"/api/v1/runs/{run.id}/tasks/{place}/files/0").status_code == 404
