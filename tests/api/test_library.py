"""Batches, checks and the portfolio."""

import json

import pytest

from evals.engine.runs import control
from evals.engine.runs.submission import Origin
from evals.models import Batch, Policy, Run, Spend, Watch
from evals.models.spending import this_month
from evals.portfolio.refresh import choose_main_model
from skilleval_web.api.callbacks import deliver_due
from tests.support.api import Api, problem
from tests.support.library import outcomes, skill_files
from tests.support.listener import Listener
from tests.support.planted import verdict
from tests.support.runs import MODELS, start, work

LIBRARY = (
    skill_files("a", 2, should=["call a", "call b"]) | skill_files("b", 2) | skill_files("c", 0)
)


def finished(api, accepted, route="batches"):
    assert accepted.status_code == 202, accepted.text
    work()
    return api.get(f"/api/v1/{route}/{accepted.json()['id']}").json()


def test_a_repository_is_estimated_started_once_and_called_back_once(api):
    fields = {"repository": LIBRARY, **MODELS}
    estimate = api.start("batches", estimate_only=True, **fields).json()
    assert estimate["calls"] == 16 and estimate["cost"] > 0 and not Batch.objects.exists()
    with Listener() as receiver:
        Policy.objects.create(pk=1, callback_hosts=[receiver.host])
        fields |= {"callback_url": f"http://{receiver.host}/", "headers": {"Idempotency-Key": "k"}}
        api.start("batches", **fields)
        assert problem(api.start("batches", runs=2, **fields)) == (409, "Idempotency-Key")
        batch = finished(api, api.start("batches", **fields))
        deliver_due()
    assert [json.loads(request.body) for request in receiver.requests] == [batch]
    assert (Batch.objects.count(), batch["status"], batch["exit_code"]) == (1, "done", 0)
    assert outcomes(batch["report"]) == {"a": "unproven", "b": "unproven", "c": "not-measured"}


def test_a_batch_is_paused_resumed_and_cancelled_as_one(api, provider):
    path = f"/api/v1/batches/{api.start('batches', repository=LIBRARY, **MODELS).json()['id']}"
    for step, status in (("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")):
        assert api.post(f"{path}/{step}").json()["status"] == status
        assert [run.status for run in Run.objects.all()] == [status] * 2
    work()
    assert provider.requests == [] and problem(api.get(f"{path}/report")) == (409, "status")


def test_a_batch_that_stopped_short_reports_what_was_paid_for_and_does_not_pass(api):
    accepted = api.start("batches", repository=LIBRARY, **MODELS)
    control.pause(Run.objects.get(candidate__skill__name="b"), "Out of money.")
    batch = finished(api, accepted)
    assert (batch["status"], batch["exit_code"], batch["cause"]) == ("paused", 2, "Out of money.")
    assert outcomes(batch["report"])["a"] == "unproven"
    assert batch["report"]["verdict"] == "incomplete"


def test_a_change_against_a_base_sets_no_standing(api):
    now = LIBRARY | skill_files("new", 1)
    batch = finished(api, api.start("batches", repository=now, base=LIBRARY, **MODELS))
    assert [run["skillName"] for run in batch["report"]["runs"]] == ["new"]
    assert [each["verdict"] for each in api.get("/api/v1/portfolio").json()["items"]] == [None]


def test_the_teams_skills_are_rivals_and_can_be_remeasured_and_watched(api):
    finished(api, api.start("batches", repository=LIBRARY, **MODELS))
    skill = {path: text for path, text in LIBRARY.items() if path.startswith("skills/a/")}
    check = api.start("trigger-checks", skill=skill, model="gpt-6-luna", runs=1)
    assert [q["takenBy"] for q in finished(api, check, "runs")["report"]["queries"]] == [
        {},
        {"b": 1},
    ]

    finished(api, api.start("portfolio/remeasure", model="gpt-6-sol", runs=1))
    choose_main_model("openai:gpt-6-sol")
    entries = api.get("/api/v1/portfolio").json()["items"]
    assert {e["skill"]: e["model"] for e in entries} == {
        "a": "gpt-6-sol",
        "b": "gpt-6-sol",
        "c": None,
    }

    watch = "/api/v1/skills/a/watch"
    assert api.put(f"{watch}?estimate_only=true").json()["monthly_cost"] > 0
    assert Api("viewer").put(watch).status_code == 403 and not Watch.objects.exists()
    api.put(f"{watch}?every_days=3")
    assert api.get(watch).json()["every_days"] == 3
    assert [api.delete(watch).status_code for _ in range(2)] == [204, 404]


def test_the_body_and_the_answer_key_reach_only_those_meant_to_see_them(api, provider):
    case = {"id": 1, "prompt": "Go.", "assertions": ["MARK-KEY"], "files": ["SKILL.md"]}
    skill = skill_files("pdf", 0, should=["read my pdf"])
    skill["skills/pdf/evals/evals.json"] = json.dumps({"evals": [case]})
    provider.respond = lambda seen: "Done."
    assert "SKILL.md" in " ".join(api.start("runs", skill=skill, **MODELS).json()["warnings"])
    finished(api, api.start("trigger-checks", skill=skill, model="gpt-6-luna"), "runs")
    choices = [seen for seen in provider.requests if "load_skill" in seen.tools]
    answers = [seen for seen in provider.requests if not seen.is_judge and seen not in choices]
    assert len(choices) == 3 and not any("MARK" in str(seen.body) for seen in choices)
    assert sorted("MARK-BODY" in str(seen.body) for seen in answers) == [False, True]
    assert all(("MARK-KEY" in seen.text) == seen.is_judge for seen in provider.requests)


def test_suites_are_drafted_and_a_judge_is_checked(api, provider):
    drafts = finished(api, api.start("drafts", repository=LIBRARY, count=2, model="gpt-6-luna"))
    (run,) = drafts["report"]["runs"]
    assert run["skillName"] == "c" and "unreviewed: true" in run["report"]["files"]["tasks.yaml"]
    provider.respond = lambda seen: verdict("A")
    check = finished(api, api.start("judge-checks", judge_model="gpt-6-luna", runs=1), "runs")
    assert (check["status"], check["report"]["kind"]) == ("done", "judge-check")


@pytest.mark.parametrize(
    ("route", "fields", "field"),
    [
        ("batches", {"repository": {"README.md": "", "LICENSE": ""}}, "repository"),
        ("batches", {"repository": LIBRARY | {"skilleval.config.json": "{"}}, "repository"),
        ("batches", {"repository": LIBRARY, "invalid": "[1]"}, "invalid"),
        ("batches", {"repository": LIBRARY, "model": "mystery"}, "model"),
        ("trigger-checks", {"skill": skill_files("b")}, "queries"),
        ("trigger-checks", {"skill": skill_files("b"), "gate": "prove-help"}, "gate"),
        ("drafts", {"repository": LIBRARY, "count": 0}, "count"),
        ("portfolio/remeasure", {}, "model"),
        ("portfolio/remeasure", {"model": "gpt-6-sol", "fail_below": 1}, "fail_below"),
    ],
)
def test_what_a_route_cannot_do_or_would_ignore_is_refused(api, route, fields, field):
    assert problem(api.start(route, **fields)) == (422, field)


def test_the_share_kept_for_ci_is_spent_by_nobody_else(api):
    Policy.objects.create(pk=1, monthly_budget=100, ci_percent=30)
    Spend.objects.create(month=this_month(), skill="earlier", cost=70)
    by_hand = start(origin=Origin(started_by="ada"))
    work()
    assert finished(api, api.submit(), "runs")["status"] == "done"
    by_hand.refresh_from_db()
    assert by_hand.status == "paused" and "Outside CI" in by_hand.cause


def test_a_key_is_refused_once_a_skill_with_no_suite_has_been_edited(api):
    fields = {"headers": {"Idempotency-Key": "k"}, **MODELS}
    api.start("batches", repository=skill_files("c", 0), **fields)
    edited = api.start("batches", repository=skill_files("c", 0, quality=1), **fields)
    assert problem(edited) == (409, "Idempotency-Key")
