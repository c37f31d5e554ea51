"""After an upgrade, work goes on from the stored records as it would have in the release."""

import pytest

from tests.upgrade.differences import FORECAST, PROSE, differences

STOPPED = ("carry_on", "resume_by_command", "resume_by_api")
REOPENED = ("add_rounds", "retry_unscored")


@pytest.fixture
def outcome(upgraded, step):
    return upgraded.outcome(step)


@pytest.fixture
def released(snapshot, step):
    return snapshot.record["outcomes"][step]


def changed_figures(released, outcome, ignored=PROSE):
    return differences(released, outcome, ignored | {"requests"})


@pytest.mark.steps(*STOPPED)
def test_a_stopped_run_ends_without_buying_a_stored_answer_again(outcome, snapshot):
    assert outcome["status"] == "done"
    assert [each for each in outcome["requests"] if each in snapshot.record["paid_for"]] == []


@pytest.mark.steps(*STOPPED)
def test_a_stopped_run_sends_the_requests_that_the_release_would_have(outcome, released):
    assert outcome["requests"] == released["requests"] != []


@pytest.mark.steps(*STOPPED)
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
    assert outcome["requests"] == []


@pytest.mark.steps("repeat")
def test_a_repeated_command_keeps_its_attempt_and_its_figures(outcome, released):
    assert changed_figures(released, outcome, PROSE | FORECAST) == []


@pytest.mark.steps("extend_history")
def test_a_skill_whose_files_were_pasted_now_reads_them_which_breaks_its_trend_line(outcome):
    assert [point["changes"] for point in outcome["history"]] == [[], ["runner"]]
    assert {len(request["body"]["tools"]) for request in outcome["requests"]} == {1}


@pytest.mark.steps("repeat", with_new_tools=True)
def test_a_new_run_of_a_coding_task_has_new_tools_which_breaks_its_trend_line(outcome, deployment):
    assert {len(request["body"].get("tools", ())) for request in outcome["requests"]} == {0, 4}
    assert "runner" in deployment.json("history coder")[-1]["changes"]


def test_repeated_commands_add_no_point_to_a_history(upgraded, snapshot):
    for step in snapshot.steps_of("repeat"):
        upgraded.outcome(step)
    skills = set(snapshot.record["repeated_skills"]) - {"coder"}
    before = snapshot.record["views"]["histories"]
    points = {skill: len(upgraded.deployment.json(f"history {skill}")) for skill in skills}
    assert points == {skill: len(before[skill]) for skill in skills}


@pytest.mark.steps("check_judge_again")
def test_a_judge_check_puts_the_same_labelled_pairs_and_blind_reviews(outcome, released):
    assert outcome["requests"] == released["requests"] != []
    assert changed_figures(released, outcome) == []


@pytest.mark.steps("submit_again")
def test_an_idempotency_key_still_gives_back_its_work(outcome, released):
    assert (outcome["status"], outcome["id"], outcome["requests"]) == (202, released["id"], [])


@pytest.mark.steps("submit_again")
def test_an_idempotency_key_still_refuses_other_content(outcome):
    assert outcome["status_of_other_content"] == 409


@pytest.mark.steps("measure_from_page")
def test_measuring_a_stored_version_buys_nothing(outcome):
    assert outcome["requests"] == []


@pytest.mark.steps("measure_from_page")
def test_measuring_a_stored_version_gives_its_figures_and_no_new_version(outcome, released):
    assert changed_figures(released, outcome, PROSE | FORECAST) == []


@pytest.mark.steps("let_watch_check")
def test_a_watch_keeps_its_reference_and_alerts_on_the_first_drop(outcome, released):
    assert [alert["cause"] for alert in outcome["alerts"]] == ["skill-got-worse"]
    assert changed_figures(released, outcome) == []


@pytest.mark.steps("let_watch_check")
def test_a_watch_sends_the_requests_that_the_release_would_have(outcome, released):
    assert outcome["requests"] == released["requests"] != []
