import csv
import io
import re

from evals.models import Review, Run
from tests.support import graded, planted
from tests.support.fake_provider import Fail
from tests.support.planted import acting
from tests.support.runs import evaluate, start, summary_of, work


def steer(client, run, action, **fields):
    response = client.post(f"/steer/{run.id}", {"action": action, **fields}, follow=True)
    work()
    return response.text


def test_the_weakest_tasks_come_first_and_each_count_is_a_filter(member, provider):
    provider.respond = acting(lambda s: "QUALITY 1" if "n 2?" in s.text else planted.answer(s))
    checked = {"id": "t4", "prompt": "Hi", "assertions": {"must_contain": ["QUALITY 0"]}}
    tasks = [{"id": f"t{n}", "prompt": f"Question {n}?"} for n in (1, 2, 3)]
    run = evaluate(planted.comparison([*tasks, checked]), runs=9, judge_orders="one").run

    def listed(query):
        return re.findall(r"<b>(t\d)</b>", member.get(f"/runs/{run.id}{query}").text)

    assert listed("") == ["t4", "t2", "t1", "t3"]
    assert (listed("?show=undecided"), listed("?show=better")) == (["t2"], ["t1", "t3"])


def test_graded_evidence_gives_each_mark_its_scale_and_explains_the_effect(member, provider):
    provider.respond = graded.grading()
    run = evaluate(graded.graded_comparison()).run
    evidence = member.get(f"/runs/{run.id}/tasks/0").text
    assert "<b>correctness: 26.10 of 30</b>" in evidence
    assert re.findall(r"(\w+)\s+<span[^<]*no part of the effect", evidence) == ["skill_adherence"]


def test_unscored_pairs_stand_apart_and_a_retry_pays_only_for_them(member, provider):
    provider.respond = acting(
        judge=lambda s: Fail(400) if "n 2?" in s.text else planted.judgement(s)
    )
    run = evaluate(planted.comparison(8)).run
    assert "1 unscored pair" in member.get(f"/runs/{run.id}").text
    provider.respond, provider.requests = acting(), []
    steer(member, run, "retry")
    assert (summary_of(run).verdict, len(provider.requests)) == ("helps", 2)


def test_an_unproven_run_offers_the_rounds_that_settle_it(member):
    run = evaluate(planted.comparison(3, quality=1)).run
    (rounds,) = re.findall(
        r"selected>\s*(\d+) rounds \(about \$", member.get(f"/runs/{run.id}").text
    )
    member.post(f"/steer/{run.id}", {"action": "add-rounds", "rounds": rounds})
    assert "No verdict yet" in member.get(f"/skills/{run.candidate.skill_id}").text
    work()
    assert summary_of(run).verdict == "helps"
    assert "add-rounds" not in member.get(f"/runs/{run.id}").text


def test_a_run_that_met_its_cost_limit_resumes_with_a_higher_one(member):
    run = evaluate(max_cost=0.0001, runs=2).run
    assert "The cost limit of $0.0001" in member.get(f"/runs/{run.id}").text
    assert "valid number" in steer(member, run, "resume", max_cost="lots")
    steer(member, run, "resume", max_cost="5")
    assert summary_of(run).verdict == "helps"


def test_a_cancelled_run_spends_nothing_more_and_cannot_be_resumed(member, provider):
    run = start()
    assert "lead cancelled it." in steer(member, run, "cancel")
    assert "nothing to resume" in steer(member, run, "resume")
    assert provider.requests == []


def test_two_runs_that_differ_in_more_than_the_skill_get_a_warning(member):
    evaluate()
    fair = evaluate(planted.comparison(quality=1)).run
    unfair = evaluate(model="gpt-6.1-terra").run
    assert "set up differently" not in member.get(f"/runs/{fair.id}/compare").text
    assert "the model changed from gpt-6-luna" in member.get(f"/runs/{unfair.id}/compare").text


def test_a_review_hides_the_arms_and_records_the_side_that_was_chosen(member):
    run, first_shown = evaluate(planted.comparison(40)).run, []
    while pair := re.search(
        r'"pair" value="(\d+)"', page := member.get(f"/runs/{run.id}/review").text
    ):
        assert not re.search("baseline|candidate|greeter", page)
        first_shown.append(planted.qualities(page)[0])
        choice = "A" if first_shown[-1] else "B"
        member.post(f"/runs/{run.id}/review", {"pair": pair[1], "choice": choice})
    assert set(first_shown) == {0, 2}
    assert [review.winner for review in Review.objects.all()] == ["candidate"] * 40
    assert "They agree on 100%" in member.get(f"/runs/{run.id}").text

    checking = {"judge_model": "gpt-6.1-terra", "source": "reviews", "action": "start"}
    check = Run.objects.get(pk=member.post("/judges", checking).url.rpartition("/")[2])
    assert check.plan.expected_signs == (1,) * 40


def test_no_exported_cell_is_a_formula(member, provider):
    provider.respond = acting(lambda seen: f"=1+1 {planted.answer(seen)}")
    run = evaluate(planted.comparison([{"id": "@a", "prompt": "-2+3"}], quality=-2)).run
    text = member.get(f"/runs/{run.id}/pairs.csv").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["task"], row["prompt"], row["score"]) == ("'@a", "'-2+3", "-2.0")
    assert row["candidate_answer"].startswith("'=1+1")
    assert member.get(f"/runs/{run.id}/report.json").json()["avgDiff"] == -2
