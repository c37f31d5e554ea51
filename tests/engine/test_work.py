"""An agent's work is checked and judged, through the engine and the real SDKs."""

import json
from base64 import b64encode
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image

from evals import services
from evals.kinds.comparison.planning.request import comparison_request
from evals.models import Policy
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.reports.evidence.pair import PairEvidence
from evals.workspace.bubblewrap.workspace import Bubblewrap
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.graded import block, grading
from tests.support.runs import MODELS, as_json, evaluate, rendered

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("needs_bubblewrap")]

SHELL = Rules(allowed_commands=("shell",))
TESTS = {"command": "sh check.sh", "files": [{"path": "check.sh", "content": "grep 2 a # MARK"}]}


def one_task(prompt="Do it.", **fields):
    return planted.comparison([{"id": "task", "prompt": prompt, **fields}])


def working(command="echo {quality} > a", message="OK"):
    def respond(seen):
        if seen.is_judge:
            return planted.verdict("tie", 0)
        if seen.turn or "run_command" not in seen.tools:
            return message
        filled = command.format(quality=sum(planted.qualities(seen.system)))
        return Say("", tool_calls=[("run_command", {"command": filled})])

    return respond


def kinds(summary):
    return [spot.kind for spot in summary.scores.blind_spots]


def judged(provider):
    return [seen for seen in provider.requests if seen.is_judge]


@pytest.fixture(autouse=True)
def _working(provider):
    provider.respond = working()


def test_hidden_tests_score_a_run_with_no_judge(provider):
    summary = evaluate(one_task(verify=TESTS), rules=SHELL, judge_provider="none")
    assert (summary.scores.avg_diff, judged(provider)) == (3, [])


def test_hidden_tests_outrank_a_judge_and_reach_no_model(provider):
    provider.respond = working("echo {quality} > a; grep -rs M.RK /workspace /skills /tmp; ls -R .")
    assert evaluate(one_task(verify=TESTS), rules=SHELL).scores.avg_diff == 0.5
    assert not any("MARK" in seen.text or "check.sh" in seen.text for seen in provider.requests)


def test_mended_tests_score_the_same_answers_again_for_nothing(provider):
    broken = evaluate(one_task(verify="exit 1"), rules=SHELL)
    provider.requests.clear()
    mended = evaluate(one_task(verify=TESTS), rules=SHELL)
    assert (kinds(broken), kinds(mended), provider.requests) == (["tests-never-passed"], [], [])


BULKY = "echo {quality} > a; seq 2000000 > big; date +%N"


def test_a_repeat_of_an_answer_too_large_to_store_buys_and_runs_nothing(provider, monkeypatch):
    provider.respond = working(BULKY)
    first = evaluate(one_task(verify=TESTS), rules=SHELL)
    provider.requests.clear()
    monkeypatch.delattr(Bubblewrap, "_run")
    again = evaluate(one_task(verify=TESTS), rules=SHELL)
    assert (again.scores.avg_diff, provider.requests) == (first.scores.avg_diff, [])


def test_mended_tests_never_run_on_a_part_of_an_answers_files(provider):
    provider.respond = working(BULKY)
    evaluate(one_task(verify="exit 1"), rules=SHELL)
    mended = evaluate(one_task(verify="! grep -q 1999999 big"), rules=SHELL)
    checks = mended.scores.outcomes[0].checks
    assert [checks[side][0].passed for side in ("baseline", "candidate")] == [False, False]


def test_tests_that_cannot_start_leave_the_pair_unscored():
    summary = evaluate(one_task(verify="absent"), rules=SHELL)
    assert summary.verdict == "incomplete" and "no absent" in summary.pairs[0].unscored_reason


def test_an_answer_that_could_not_be_checked_can_still_be_seen():
    summary = evaluate(one_task(verify="absent"), rules=SHELL)
    arms = PairEvidence.read(summary.run, summary.pairs[0]).arms
    assert arms["candidate"].answer.files == {"a": b"2\n"}
    assert "answer could not be checked" in summary.pairs[0].unscored_reason


def test_a_row_says_when_the_hidden_tests_decided_it():
    text = rendered(evaluate(one_task(verify=TESTS), rules=SHELL))
    assert "✓ passes the hidden tests, which the other answer fails" in text


def test_with_no_sandbox_for_the_tests_nothing_is_bought(provider, monkeypatch):
    monkeypatch.setattr(Bubblewrap, "why_unavailable", lambda _: "Install bubblewrap.")
    summary = evaluate(one_task(verify=TESTS))
    assert "Install bubblewrap" in summary.pairs[0].unscored_reason and not provider.requests


def test_a_server_runs_hidden_tests_only_once_an_administrator_allows_it():
    work = Work.single(comparison_request(one_task(verify=TESTS), Options(**MODELS), Rules()))
    with pytest.raises(OptionError, match="administrator"):
        services.check(work)
    Policy(pk=1, allows_hidden_tests=True).save()
    services.check(work)


def test_assertions_on_text_see_the_final_message_alone():
    assertions = {"regex_match": ["^OK"], "max_length": 2, "must_not_contain": ["diff"]}
    summary = evaluate(one_task(files=[], assertions=assertions), rules=SHELL)
    assert as_json(summary)["results"][0]["assertionsPassed"]


def test_a_check_that_no_baseline_could_pass_stays_out_of_the_effect():
    assertions = {"loads_skill": True, "must_contain": ["OK"]}
    summary = evaluate(one_task(assertions=assertions), judge_provider="none")
    checks = summary.scores.outcomes[0].checks
    assert [checks[side][-1].passed for side in ("baseline", "candidate")] == [False, True]
    assert summary.scores.avg_diff == 0


def test_expectations_are_a_pairwise_judges_criteria_and_no_arms(provider):
    evaluate(one_task(expectations=["Asks one question"]))
    assert {block(seen, "criteria") for seen in judged(provider)} == {
        "- Asks one question (weight 100)"
    }
    assert all(("Asks one" in seen.text) == seen.is_judge for seen in provider.requests)


def test_the_same_task_can_be_graded(provider):
    provider.respond = grading()
    comparison = planted.comparison(
        [{"id": "a", "prompt": "Go.", "expectations": ["Good"], "verify": "test -f new.txt"}],
        quality=87,
    )
    assert evaluate(comparison, scoring="graded").scores.avg_diff == 100


def test_the_chat_runner_is_shown_starting_files_and_names_what_it_cannot_do(provider):
    task = one_task(files=[{"path": "a.txt", "content": "Lorem"}], verify="grep OK")
    summary = evaluate(task, runner="chat")
    assert '<file path="a.txt">\nLorem\n</file>' in provider.requests[0].text
    assert (kinds(summary), summary.scores.avg_diff) == (["no-workspace"], 0)


@pytest.mark.parametrize(
    ("prompt", "rules", "has_tools", "blind_spots"),
    [
        ("Make me budget.xlsx", SHELL, True, []),
        ("Make me budget.xlsx", Rules(), False, ["no-workspace"]),
        ("How do I make budget.xlsx?", SHELL, False, []),
    ],
)
def test_a_wish_for_a_file_gets_the_agent_or_a_blind_spot(
    provider, prompt, rules, has_tools, blind_spots
):
    assert kinds(evaluate(one_task(prompt), rules=rules)) == blind_spots
    assert bool(provider.requests[0].tools) == has_tools


def test_a_check_that_we_cannot_make_is_a_blind_spot():
    comparison = one_task()
    task = comparison.suite.tasks[0].model_copy(update={"not_honoured": ("a token limit",)})
    suite = replace(comparison.suite, tasks=(task,))
    assert kinds(evaluate(replace(comparison, suite=suite))) == ["check-not-made"]


def drawing():
    Image.new("RGB", (8, 8), "red").save(data := BytesIO(), "png")
    return working(f"echo {b64encode(data.getvalue()).decode()} | base64 -d > a.png")


@pytest.mark.parametrize("judge", ["claude-sonnet-4-6", "gemini-3.5-flash", "gpt-6-luna"])
def test_a_judge_that_takes_images_gets_each_answers(provider, judge):
    provider.respond = drawing()
    summary = evaluate(one_task(files=[]), rules=SHELL, judge_model=judge, max_cost=5)
    sent = json.dumps(judged(provider)[0].body)
    assert sent.count("image/png") == 2 and "Image 1 of answer B:" in sent
    assert kinds(summary) == []


def test_an_image_that_the_judge_cannot_take_is_a_blind_spot(provider, monkeypatch):
    for name, value in provider.env_for("compatible").items():
        monkeypatch.setenv(name, value)
    provider.respond = drawing()
    summary = evaluate(one_task(files=[]), rules=SHELL, judge_model="compatible:m")
    assert "image/png" not in json.dumps(judged(provider)[0].body)
    assert kinds(summary) == ["unreadable-output"]
