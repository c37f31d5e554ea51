"""An edit is paid for only where it reaches the model."""

import pytest

from evals.engine.runs import control
from evals.models import Run
from tests.support import graded, planted
from tests.support.clients import MODELS, folder_of, loading, running
from tests.support.fake_provider import Fail
from tests.support.runs import as_json, rendered, summary_of, work
from tests.support.steering import asked, obeying, spots
from tests.support.talking import calling, commanding, runner_of

TASKS = [{"id": "guide", "prompt": "Use the guide."}, {"id": "plain", "prompt": "Say hello."}]
SKILL = planted.skill_text(quality=0, body="For hard work, read guide.md, and follow all of it.")


def edit(quality, tasks=TASKS):
    before, after = ({"SKILL.md": SKILL, "guide.md": f"Add QUALITY {n}."} for n in (0, quality))
    return planted.edit(before, after, tasks)


def reading_where_asked(seen):
    is_a_client = runner_of(seen) in MODELS
    if is_a_client and (turn := loading(seen, "greeter")):
        return turn
    if seen.turn > is_a_client or "Use the guide." not in seen.text:
        return obeying(seen)
    if is_a_client:
        return running(seen, f"cat {folder_of(seen, 'greeter')}/guide.md")
    return calling(seen, "read_file", path="/skills/greeter/guide.md")


@pytest.fixture(autouse=True)
def _a_model_that_reads_where_asked(provider):
    provider.respond = planted.acting(reading_where_asked)


def test_with_the_baseline_stored_only_the_reached_task_is_paid_for(runner, measure, provider):
    measure(runner, edit(1))
    provider.requests.clear()
    summary = measure(runner, edit(-2))
    assert [each.effect for each in summary.scores.tasks] == [-2, 0]
    assert as_json(summary)["reachedTasks"] == ["guide"]
    assert all("Use the guide." in each.text for each in provider.requests)
    assert ["QUALITY -2" in each.text for each in asked(provider)] == [True]
    assert "reached 1 of 2 tasks: guide" in " ".join(rendered(summary).split())


def test_an_edit_that_reached_no_task_is_a_blind_spot(measure, provider):
    summary = measure("chat", edit(-2, TASKS[1:]), options={"fresh": True, "runs": 12})
    assert (summary.verdict, list(spots(summary))) == ("unproven", ["file-not-read"])
    assert (len(provider.requests), as_json(summary)["reachedTasks"]) == (12, [])


def test_a_script_that_prints_the_same_and_writes_another_file_is_no_tie(
    measure, provider, needs_bubblewrap
):
    run = "python3 /skills/greeter/make.py"
    provider.respond = planted.acting(lambda s: "Done." if s.turn else commanding(s, run))
    before, after = ({"make.py": f"open('out', 'w').write('QUALITY {n}')"} for n in (0, -2))
    summary = measure("agent", planted.edit(before, after, 1), allow=("python3",))
    assert (summary.scores.tasks[0].effect, len(asked(provider))) == (-2, 2)


def test_the_baselines_stored_answer_stays_its_own(measure, provider, arm):
    measure("agent", edit(-2))
    provider.requests.clear()
    again = measure("agent", edit(-2))
    assert (arm(again, "baseline").answer.text, provider.requests) == (obeying_text(0), [])
    assert arm(again).answer.text == obeying_text(-2)


def obeying_text(quality):
    return f"An answer of QUALITY {quality}."


def test_a_graded_tie_is_graded_once_and_keeps_its_total(measure, provider):
    provider.respond = graded.grading()
    summary = measure("chat", edit(-2, TASKS[1:]), options={"scoring": "graded"})
    [outcome] = summary.scores.outcomes
    assert outcome.points["baseline"] == outcome.points["candidate"] != {}
    assert sum(each.is_judge for each in provider.requests) == 1


def test_a_retry_asks_for_no_judgement_of_a_tie(measure, provider):
    provider.respond = planted.acting(reading_where_asked, lambda _: Fail(400))
    run = measure("chat", edit(-2)).run
    provider.respond = planted.acting(reading_where_asked)
    provider.requests.clear()
    control.retry_unscored(run, Run.SERVER)
    work()
    assert ([each.effect for each in summary_of(run).scores.tasks], len(provider.requests)) == (
        [-2, 0],
        1,
    )
