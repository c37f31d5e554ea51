"""A verdict survives the pairs that were lost, what an arm was denied, and a judge's habits."""

import hashlib
import re
from collections import Counter
from itertools import count

import pytest

from evals.kinds.comparison.planning import request
from evals.kinds.comparison.task_changes import task_changes
from evals.plans.rules import Rules
from tests.support import planted
from tests.support.fake_provider import Fail, Say
from tests.support.runs import as_json, evaluate, rendered

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]

TOO_LONG = Fail(400, "too-long")
SHELL = Rules(allowed_commands=("shell",))


def number_of(seen):
    return int(re.search(r"Question (\d+)", seen.text)[1])


def has_the_skill(seen):
    return "QUALITY" in seen.system


def kinds(summary):
    return [spot.kind for spot in summary.blind_spots]


def failing_on_two_tasks(is_hit):
    """The skill has a small edge on six of twenty tasks, and some answers to two others fail."""

    def answer(seen):
        if number_of(seen) > 18 and is_hit(seen):
            return TOO_LONG
        return f"QUALITY {sum(planted.qualities(seen.system)) * (number_of(seen) <= 6)}"

    return planted.acting(answer)


@pytest.mark.parametrize(
    ("quality", "is_hit", "verdict"),
    [
        (1, has_the_skill, "unproven"),
        (1, lambda seen: not has_the_skill(seen), "helps"),
        (1, lambda seen: True, "helps"),
        (-1, lambda seen: not has_the_skill(seen), "unproven"),
        (-1, has_the_skill, "hurts"),
    ],
    ids=["its own", "the baseline's", "both alike", "the baseline's, harm", "its own, harm"],
)
def test_a_verdict_must_survive_the_failures_of_the_arm_that_it_favours(
    provider, quality, is_hit, verdict
):
    provider.respond = failing_on_two_tasks(is_hit)
    comparison = planted.comparison(20, quality=quality)
    summary = evaluate(comparison, runs=4, judge_orders="one", gate="prove-help")
    assert (summary.verdict, summary.gate.passed) == (verdict, verdict == "helps")
    assert ("the unscored pairs could undo that" in rendered(summary)) == (verdict == "unproven")


def test_a_task_whose_answers_the_judge_keeps_refusing_is_a_suspect(provider):
    answers = count()

    def answer(seen):
        is_ruined = "QUALITY 3" in seen.system and number_of(seen) == 1 and next(answers) % 5
        return "RUINED QUALITY 0" if is_ruined else "QUALITY 2"

    def judge(seen):
        return Say("No.", stop="refused") if "RUINED" in seen.text else planted.judgement(seen)

    provider.respond = planted.acting(answer, judge)
    comparison = planted.comparison(10, baseline={"quality": 2}, quality=3)
    summary = evaluate(comparison, runs=5, judge_orders="one", gate="block-harm", strict=True)
    assert (summary.exit_code, kinds(summary)) == (1, ["suspect-task"])
    assert "t1 (lost 0 of 1, and 4 more unscored)" in summary.blind_spots[0].detail


@pytest.mark.parametrize("orders", ["both", "one"])
def test_a_judge_that_only_goes_by_position_proves_nothing(provider, orders):
    provider.respond = planted.acting(judge=lambda seen: planted.verdict("A", 1))
    comparison = planted.comparison(20, baseline={"quality": 3}, quality=-3)
    summary = evaluate(comparison, runs=3, judge_orders=orders, gate="prove-safe")
    assert (summary.verdict, summary.exit_code) == ("unproven", 1)
    assert kinds(summary) == ["judge-cannot-tell"]


@pytest.mark.parametrize("winner", ["A", "tie"])
def test_true_ties_prove_an_edit_safe(provider, winner):
    # A judge that must choose between two equal answers can only go by their position.
    answer = (lambda seen: "Hello.") if winner == "A" else planted.answer
    provider.respond = planted.acting(answer, lambda seen: planted.verdict(winner, 1))
    comparison = planted.comparison(20, baseline={"quality": 1})
    summary = evaluate(comparison, gate="prove-safe", strict=True)
    assert (summary.verdict, summary.exit_code) == ("no-effect", 0)


def swayed_by_length(padding):
    """The skill adds so many words. The judge takes each 40 words for a point of quality."""
    draws = Counter()

    def answer(seen):
        draws[key := (number_of(seen), has_the_skill(seen))] += 1
        words = 150 + hashlib.sha256(repr((key, draws[key])).encode()).digest()[0]
        text = "word " * (words + padding * has_the_skill(seen))
        return f"{text}QUALITY {sum(planted.qualities(seen.system))}"

    def judge(seen):
        first, second = (
            planted.qualities(part)[-1] + part.count("word") / 40
            for part in seen.messages[-1][1].split("<answer-B-")
        )
        return planted.verdict("A" if first > second else "B")

    return planted.acting(answer, judge)


def measured_with_padding(provider, padding, quality, **options):
    provider.respond = swayed_by_length(padding)
    comparison = planted.comparison(20, quality=quality)
    return evaluate(comparison, runs=5, judge_orders="one", **options)


def test_a_skill_that_only_writes_more_is_not_said_to_help(provider):
    summary = measured_with_padding(provider, 90, quality=0)
    report = as_json(summary)
    assert "On similar tasks" not in rendered(summary)
    assert report["verdict"] == "unproven" and "by writing more" in report["headline"]
    equal = report["effectAtEqualLength"]
    assert equal["low"] < 0 < equal["high"] and report["effect"]["low"] > 0


def test_a_skill_that_is_better_and_longer_helps(provider):
    report = as_json(measured_with_padding(provider, 40, quality=2))
    assert report["verdict"] == "helps" and report["effectAtEqualLength"]["low"] > 0


def test_a_loss_that_may_be_brevity_is_no_verdict_and_passes_no_gate(provider):
    summary = measured_with_padding(provider, -90, quality=0, gate="block-harm")
    assert (summary.verdict, summary.exit_code) == ("unproven", 1)
    assert {task.direction for task in summary.scores.tasks} == {"undecided"}


@pytest.mark.parametrize("gate", ["prove-safe", "block-harm"])
def test_harm_that_is_padded_over_passes_no_gate(provider, gate):
    summary = measured_with_padding(provider, 80, quality=-2, gate=gate)
    assert summary.exit_code == 1 and "at equal length it scores lower" in summary.run.headline


def test_a_task_has_not_dropped_where_its_answers_only_grew_shorter(provider):
    summaries = []
    for padding in (90, -90):
        provider.respond = swayed_by_length(padding)
        comparison = planted.comparison(4, quality=0, body=f"Pad {padding}.")
        summaries.append(evaluate(comparison, runs=10, judge_orders="one", concurrency=1))
    assert {change.direction for change in task_changes(*summaries)} == {"undecided"}


def test_a_run_that_began_without_doubts_keeps_its_gate(provider, monkeypatch):
    monkeypatch.setattr(request, "LATEST_METHOD", 2)
    provider.respond = failing_on_two_tasks(has_the_skill)
    comparison = planted.comparison(20, quality=1)
    summary = evaluate(comparison, runs=4, judge_orders="one", gate="prove-help")
    assert (summary.verdict, summary.exit_code, summary.gate.passed) == ("helps", 0, True)


def test_length_has_no_say_in_what_checks_decide(provider):
    provider.respond = swayed_by_length(90)
    wanted = {"assertions": {"must_contain": "QUALITY 2"}}
    tasks = [{"id": f"t{n}", "prompt": f"Question {n}?", **wanted} for n in range(20)]
    report = as_json(evaluate(planted.comparison(tasks), runs=2, judge_orders="one"))
    assert (report["verdict"], report["effectAtEqualLength"]) == ("helps", None)


def coding_tasks(prompt="Fix it."):
    tests = {"path": "check.py", "content": "import app\nassert app.x == 2"}
    verify = {"command": "python3 check.py", "files": [tests]}
    files = [{"path": "app.py", "content": "x = 1"}]
    return [{"id": f"t{n}", "prompt": prompt, "files": files, "verify": verify} for n in range(6)]


def coding(runs_it):
    """The model writes right code, with the library that its skill names."""

    def respond(seen):
        if seen.turn:
            return "Done."
        code = "import absentlib; x = 2" if "absentlib" in seen.system else "x = 2"
        command = f"echo '{code}' > app.py" + "; python3 app.py" * runs_it
        return Say("", tool_calls=[("run_command", {"command": command})])

    return respond


@pytest.mark.usefixtures("needs_bubblewrap")
@pytest.mark.parametrize("runs_it", [True, False])
def test_a_library_that_we_lack_is_not_the_skills_fault_and_passes_no_gate(provider, runs_it):
    provider.respond = coding(runs_it)
    comparison = planted.comparison(coding_tasks("Fix its absentlib."), body="Use absentlib.")
    summary = evaluate(comparison, rules=SHELL, judge_provider="none", runs=2, gate="block-harm")
    assert (summary.verdict, summary.exit_code) == ("unproven", 1)
    assert kinds(summary) == ["library-missing"] and "absentlib" in summary.blind_spots[0].detail


@pytest.mark.usefixtures("needs_bubblewrap")
def test_nor_is_it_the_old_versions_fault(provider):
    provider.respond = coding(runs_it=True)
    comparison = planted.comparison(coding_tasks(), baseline={"body": "Use absentlib."})
    summary = evaluate(comparison, rules=SHELL, judge_provider="none", runs=2)
    assert (summary.verdict, kinds(summary)) == ("unproven", ["library-missing"])


@pytest.mark.usefixtures("needs_bubblewrap")
def test_a_library_that_an_agent_tries_and_does_without_is_no_blind_spot(provider):
    commands = ["python3 -c 'import absentlib'", "echo 'x = 2' > app.py"]

    def respond(seen):
        calls = [("run_command", {"command": each}) for each in commands[seen.turn :][:1]]
        return Say("Done.", tool_calls=calls)

    provider.respond = respond
    summary = evaluate(planted.comparison(coding_tasks()[:1]), rules=SHELL, judge_provider="none")
    assert kinds(summary) == []
