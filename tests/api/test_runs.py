import json
import re
from xml.etree import ElementTree

import pytest

from evals.models import Policy, Run
from skilleval_web.accounts.models import Token, User
from tests.support import planted
from tests.support.api import Api, problem
from tests.support.fake_provider import Fail
from tests.support.runs import work


def test_a_run_goes_from_submission_to_its_report(api):
    accepted = api.submit(runs=3, fail_below=2.5, commit="abc", branch="topic")
    run = accepted.json()
    path = f"/api/v1/runs/{run['id']}"
    assert (accepted.status_code, run["status"]) == (202, "queued")
    assert run["url"] == f"http://testserver/runs/{run['id']}"
    assert api.get(path).json()["report"] is None
    assert problem(api.get(f"{path}/report")) == (409, "status")

    work()
    done = api.get(path).json()
    assert (done["status"], done["started_by"], done["commit"]) == ("done", "ci (token)", "abc")
    assert done["progress"]["done"] == done["progress"]["total"] == 24
    assert done["report"] == api.get(f"{path}/report").json()
    assert (done["report"]["avgDiff"], done["report"]["gate"]["passed"]) == (2, False)
    assert "Gate failed" in api.get(f"{path}/report?format=markdown").text
    junit = ElementTree.fromstring(api.get(f"{path}/report?format=junit").content)
    assert [case.get("name") for case in junit.iter("testcase")] == ["t1", "t2", "The whole suite"]


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ({"runs": "many"}, "runs"),
        ({"failBelow": "0"}, "failBelow"),
        ({"model": "mystery"}, "model"),
        ({"base_url": "http://127.0.0.1:1"}, "base_url"),
        ({"branch": "a\0b"}, "branch"),
        ({"callback_url": "https://ci.example.com/hook"}, "callback_url"),
        ({"baseline": "text"}, "baseline"),
        ({"files": {"skill": None}}, "skill"),
        ({"files": {"suite": None}}, "suite"),
        ({"files": {"suite": ("tasks.yaml", "tasks: 3")}}, "suite"),
        ({"files": {"baseline": ("old.zip", "no zip")}}, "baseline"),
    ],
)
def test_an_error_is_json_and_names_its_field(api, request_, field):
    assert problem(api.submit(**request_)) == (422, field)
    assert not Run.objects.exists()


def test_a_field_that_is_sent_empty_takes_its_default(api):
    assert api.submit(runs="", gate="", max_cost="", estimate_only="").status_code == 202


def test_a_path_in_place_of_a_file_is_told_how_to_upload(api):
    response = api.submit(files={"skill": None}, skill="SKILL.md")
    assert "curl -F skill=@PATH" in response.json()["errors"][0]["message"]


def test_even_a_wrong_route_or_method_is_answered_in_json(api):
    assert problem(api.get("/api/v1/nothing")) == (404, None)
    assert problem(api.get("/api/v1/runs/absent")) == (404, None)
    assert problem(api.delete("/api/v1/runs")) == (405, None)
    assert problem(api.get("/api/v1/runs?limit=0")) == (422, "limit")


def test_a_repeated_request_starts_one_run(api):
    key = {"Idempotency-Key": "build-1"}
    assert api.submit(key).json()["id"] == api.submit(key).json()["id"]
    assert problem(api.submit(key, runs=2)) == (409, "Idempotency-Key")
    assert Api().submit(key).status_code == 202
    assert Run.objects.count() == 2


def test_skills_versions_and_runs_are_listed_a_page_at_a_time(api):
    texts = [planted.skill_text(quality=1), planted.skill_text(), planted.skill_text("other")]
    ids = [api.submit(files={"skill": ("SKILL.md", text)}).json()["id"] for text in texts]
    page = api.get("/api/v1/runs?limit=2&offset=1").json()
    assert (page["count"], [run["id"] for run in page["items"]]) == (3, [ids[1], ids[0]])
    assert api.get("/api/v1/runs?skill=other&status=queued").json()["count"] == 1
    skills = api.get("/api/v1/skills").json()["items"]
    assert [(s["name"], s["versions"]) for s in skills] == [("greeter", 2), ("other", 1)]
    versions = api.get("/api/v1/skills/greeter/versions").json()["items"]
    assert [version["number"] for version in versions] == [2, 1]


def test_a_paused_run_resumes_and_a_cancelled_one_does_not(api, provider):
    path = f"/api/v1/runs/{api.submit().json()['id']}"
    steps = ("pause", "resume", "cancel")
    statuses = [api.post(f"{path}/{step}").json()["status"] for step in steps]
    assert statuses == ["paused", "queued", "cancelled"]
    assert problem(api.post(f"{path}/resume")) == (409, "status")
    work()
    assert provider.requests == []


def test_a_token_carries_a_role_and_never_more_than_its_owners(api):
    viewer = Api("viewer")
    assert viewer.get("/api/v1/runs").status_code == 200
    assert problem(viewer.submit()) == (403, "Authorization")

    owner = User.objects.create(username="owner", role="editor")
    personal = Api("editor", owner)
    assert personal.submit().json()["started_by"] == "owner"
    User.objects.update(role="viewer")
    assert personal.submit().status_code == 403
    User.objects.update(is_active=False)
    assert personal.get("/api/v1/runs").status_code == 401


def test_a_token_is_stored_hashed_and_can_be_revoked(api):
    assert api.secret[10:] not in str(list(Token.objects.values()))
    Token.objects.get().revoke()
    assert problem(api.get("/api/v1/runs")) == (401, "Authorization")


def test_only_allowed_and_priced_models_run(api, settings):
    Policy.objects.create(pk=1, allowed_models=["openai:gpt-6-luna", "openai:mine"])
    assert problem(api.submit()) == (422, "judge_model")
    Policy.objects.update(monthly_budget=10)
    assert "no known price" in api.submit(judge_model="openai:mine").text
    Policy.objects.update(prices={"openai:mine": ["1", "2"]})
    assert api.submit(judge_model="openai:mine").status_code == 202

    settings.IS_TEAM = True
    Policy.objects.update(allowed_models=[])
    assert problem(api.submit(model="local:/some/folder")) == (422, "model")


def test_the_openapi_document_describes_every_form_and_refers_to_nothing_missing(api, client):
    document = client.get("/api/v1/openapi.json").json()
    form = document["paths"]["/api/v1/runs"]["post"]["requestBody"]
    fields = form["content"]["multipart/form-data"]["schema"]["properties"]
    assert {"skill", "suite", "fail_below", "callback_url"} <= set(fields)
    known = {f"#/components/schemas/{name}" for name in document["components"]["schemas"]}
    assert set(re.findall(r'"\$ref": "(.*?)"', json.dumps(document))) <= known
    names = [each["operationId"] for path in document["paths"].values() for each in path.values()]
    assert len(names) == len(set(names))


def test_a_retry_pays_only_for_what_failed_and_is_refused_the_second_time(api, provider):
    working_provider = provider.respond
    provider.respond = lambda seen: Fail(400) if seen.is_judge else working_provider(seen)
    path = f"/api/v1/runs/{api.submit().json()['id']}"
    work()
    provider.respond, provider.requests = working_provider, []
    assert api.post(f"{path}/retry").json()["status"] == "queued"
    work()
    assert (api.get(path).json()["report"]["pairs"]["scored"], len(provider.requests)) == (2, 4)
    assert problem(api.post(f"{path}/retry")) == (409, "status")
