"""After an upgrade, work goes on from the stored records as it would have in the release."""

import pytest

from tests.upgrade.differences import FORECAST, PROSE, differences
from tests.upgrade.next_steps import take_requests

STOPPED = ("carry_on", "resume_by_command", "resume_by_api")
# A search sends equal requests in several rounds, so only the release's own list shows a repeat.
SEARCH = "resume_search"
REOPENED = ("add_rounds", "retry_unscored")


@pytest.fixture
def outcome(upgraded, step):
    return upgraded.outcome(step)


@pytest.fixture
def released(snapshot, step):
    return snapshot.record["outcomes"][step]


def but_for_the_judge(requests):
    """A new run's pairwise judge has other criteria, so its judgements are bought anew."""
    return [each for each in requests if "You compare two answers" not in str(each)]


def materials(outcome):
    return sorted(str(each["body"]["messages"]) for each in outcome["requests"])


def judged_anew(outcome, step):
    """These may differ where the judge is asked again, in this step or in one before it."""
    is_anew = outcome["requests"] or step in ("pairwise", "measured-chat")
    return {"attempt", "cost", "estimatedCost", "reusedCalls"} if is_anew else set()


def changed_figures(released, outcome, ignored=PROSE):
    # What is scored now has its reason and its blind spots put in today's words.
    return differences(released, outcome, ignored | {"requests", "reasoning", "detail"})


@pytest.mark.steps(*STOPPED)
def test_a_stopped_run_ends_without_buying_a_stored_answer_again(outcome, snapshot):
    assert outcome["status"] == "done"
    assert [each for each in outcome["requests"] if each in snapshot.record["paid_for"]] == []


@pytest.mark.steps(*STOPPED)
def test_a_stopped_run_sends_the_requests_that_the_release_would_have(outcome, released):
    assert outcome["requests"] == released["requests"] != []


@pytest.mark.steps(SEARCH)
def test_a_stopped_search_buys_the_answers_that_the_release_would_have(outcome, released):
    """Its later stages are new runs, with today's words for the writer and the judge."""

    def answers(found):
        requests = but_for_the_judge(found["requests"])
        return [each for each in requests if "You improve a skill" not in str(each)]

    assert answers(outcome) == answers(released) != []


@pytest.mark.steps(*STOPPED, SEARCH)
def test_a_stopped_run_reaches_the_same_figures(outcome, released):
    assert changed_figures(released, outcome) == []


@pytest.mark.steps(*REOPENED)
def test_a_top_up_or_retry_sends_the_requests_that_the_release_would_have(outcome, released):
    assert outcome["requests"] == released["requests"] != []


@pytest.mark.steps(*REOPENED)
def test_a_top_up_or_retry_reaches_the_same_figures(outcome, released):
    assert outcome["status"] == "done"
    assert changed_figures(released, outcome) == []


@pytest.mark.steps("repeat")
def test_a_repeated_command_reuses_its_stored_calls(outcome):
    assert but_for_the_judge(outcome["requests"]) == []


@pytest.mark.steps("repeat")
def test_a_repeated_command_keeps_its_attempt_and_its_figures(outcome, released, step):
    assert changed_figures(released, outcome, PROSE | FORECAST | judged_anew(outcome, step)) == []


@pytest.mark.steps("extend_history")
def test_a_skill_whose_files_were_pasted_now_reads_them_which_breaks_its_trend_line(outcome):
    assert [point["changes"] for point in outcome["history"]] == [[], ["scoring", "runner"]]
    assert {len(each["body"]["tools"]) for each in but_for_the_judge(outcome["requests"])} == {1}


@pytest.mark.steps("repeat", of_an_agent_in="format_1")
def test_a_new_run_of_a_coding_task_has_new_tools_which_breaks_its_trend_line(outcome, deployment):
    assert {len(request["body"].get("tools", ())) for request in outcome["requests"]} == {0, 4}
    assert "runner" in deployment.json("history coder")[-1]["changes"]


@pytest.mark.steps("resume_by_command", of_an_agent_in="format_1")
def test_a_run_that_needs_an_old_agents_tools_ends_with_what_it_has(deployment, snapshot, step):
    path = snapshot.record["steps"][step]["path"]
    run = path.rpartition("/")[2]
    take_requests(deployment)
    told = deployment.run(f"resume {run}", exit_code=2).stdout
    assert "no longer has, so run it again" in " ".join(told.split())
    [pair] = deployment.listed(f"{path}/pairs")
    assert [bool(pair[side]["answer"]) for side in ("baseline", "candidate")].count(True) == 1
    page = deployment.browser.open(path)
    assert "Run it again" in page and "Retry them" not in page
    assert deployment.api.post(f"{path}/retry").status_code == 409
    assert take_requests(deployment) == []


@pytest.mark.steps("resume_by_command", of_an_agent_in="format_2")
def test_a_stopped_agent_keeps_its_finished_answer_and_begins_the_other_anew(outcome, released):
    begun_anew = [each for each in outcome["requests"] if each not in released["requests"]]
    assert [len(each["body"]["messages"]) for each in begun_anew] == [1]
    assert outcome["report"]["results"][0]["diff"] == released["report"]["results"][0]["diff"]


@pytest.mark.steps("repeat", of_an_agent_in="format_2")
def test_a_repeated_run_of_an_agent_is_a_new_point_of_the_same_trend(outcome, deployment, snapshot):
    history = deployment.json("history coder")
    assert len(history) == len(snapshot.record["views"]["histories"]["coder"]) + 1
    assert history[-1]["changes"] == []


def test_repeated_commands_add_points_only_where_the_judge_was_asked_anew(upgraded, snapshot):
    for step in snapshot.steps_of("repeat"):
        upgraded.outcome(step)
    for skill in set(snapshot.record["repeated_skills"]) - {"coder"}:
        known = {point["runId"] for point in snapshot.record["views"]["histories"][skill]}
        added = [p for p in upgraded.deployment.json(f"history {skill}") if p["runId"] not in known]
        assert not any(point["scale"] == 100 or point["judge"] == "none" for point in added)
        assert not added or "scoring" in added[0]["changes"]


@pytest.mark.steps("check_judge_again")
def test_a_judge_check_puts_the_same_labelled_pairs_and_blind_reviews(outcome, released):
    assert materials(outcome) == materials(released) != []
    assert changed_figures(released, outcome) == []


@pytest.mark.steps("submit_again")
def test_an_idempotency_key_still_gives_back_its_work(outcome, released):
    assert (outcome["status"], outcome["id"], outcome["requests"]) == (202, released["id"], [])


@pytest.mark.steps("submit_again")
def test_an_idempotency_key_still_refuses_other_content(outcome):
    assert outcome["status_of_other_content"] == 409


@pytest.mark.steps("measure_from_page")
def test_measuring_a_stored_version_buys_no_answer(outcome):
    assert but_for_the_judge(outcome["requests"]) == []


@pytest.mark.steps("measure_from_page")
def test_measuring_a_stored_version_gives_its_figures_and_no_new_version(outcome, released, step):
    assert changed_figures(released, outcome, PROSE | FORECAST | judged_anew(outcome, step)) == []


@pytest.mark.steps("let_watch_check")
def test_a_watch_keeps_its_reference_and_alerts_on_the_first_drop(outcome, released):
    assert [alert["cause"] for alert in outcome["alerts"]] == ["skill-got-worse"]
    assert changed_figures(released, outcome) == []


@pytest.mark.steps("let_watch_check")
def test_a_watch_sends_the_requests_that_the_release_would_have(outcome, released):
    """The runs that look for a drop's cause are new ones, with today's words for the judge."""
    assert but_for_the_judge(outcome["requests"]) == but_for_the_judge(released["requests"]) != []
    assert set(materials(outcome)) >= set(materials(released))
