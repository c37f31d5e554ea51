"""An answer that stopped on a question is told from one that only closes with one."""

import pytest

from evals.evidence.answer import Answer
from evals.evidence.waiting import awaits_a_reply
from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import read_suite
from judges.assertions import Check
from tests.support.planted import suite_text

QUESTION = "Which database do you use?"
WORK = "The cache keeps each page for a minute, and drops it when its row changes. " * 14
DIFF = "+x = 1"


def awaits(text=QUESTION, passed=(), diff=None, stop="finished", **entry):
    written = suite_text([{"id": "t", "prompt": "Add a cache."} | entry])
    [task] = read_suite(Bundle.from_uploads([("tasks.yaml", written.encode())])).tasks
    checks = [Check(requirement="", passed=each) for each in passed]
    return awaits_a_reply(task, Answer(text=text, stop=stop, diff=diff), checks)


@pytest.mark.parametrize(
    "text",
    [
        QUESTION,
        f"Happy to help! **{QUESTION}**",
        "The app is a Flask site.\n\nWho is the cache for?\n\nA) Visitors\nB) Editors",
        "A few questions first:\n1. How big is a page?\n2. How stale may it be?\n\nThanks.",
        "You haven't attached the code. Please paste it.",
        f"My design: {WORK}\n\nDoes this design look right?",
        "I will put it in Redis. Shall I proceed?",
        f"{QUESTION} I'll wait for your answer.",
        f"I'm using the brainstorming skill.\n\n{QUESTION}",
        "Here's what I need:\n1. Which browser?\n2. What steps?",
        "This deletes the branch for good.\n\nType `discard` to confirm.",
        "你们用的是哪个数据库\uff1f",
    ],
)
def test_an_answer_that_stops_to_ask_awaits_a_reply(text):
    assert awaits(text)


@pytest.mark.parametrize(
    "text",
    [
        "I added the cache. Want me to add tests?",
        f"{WORK} Which part should I explain?",
        "Use this:\n```python\ncache = {}\n```\nIs that what you meant?",
        "Redis. Are you on AWS?",
        "Check these:\n- Is it warm?\n- Is it shared?",
        f"Why a cache? {WORK}",
        'Call the post "Is your site slow?"',
        "Here is the message: Could you clear the cache?",
        "",
    ],
)
def test_a_finished_answer_does_not(text):
    assert not awaits(text)


@pytest.mark.parametrize(
    ("entry", "is_flagged"),
    [
        ({"expectations": ["Asks which database is in use"]}, False),
        ({"expectations": ["Does not ask needless questions"]}, True),
        ({"expectations": ["Answers the user's question"]}, True),
        ({"prompt": "Add a cache, but ask me what you need first."}, False),
        ({"prompt": "Write one interview question."}, False),
        ({"prompt": "Add a cache. Don't ask me anything."}, True),
        ({"assertions": {"regex_match": r"\?$"}}, False),
        ({"assertions": {"must_contain": "database"}, "passed": [True]}, False),
        ({"assertions": {"must_contain": "Redis"}, "passed": [False]}, True),
        ({"assertions": {"max_length": 500}, "passed": [True]}, True),
    ],
    ids=str,
)
def test_a_task_whose_right_answer_is_a_question_is_not_flagged(entry, is_flagged):
    assert awaits(**entry) == is_flagged


def test_fixed_replies_can_run_out_where_a_simulated_user_chose_to_end():
    assert awaits(user={"replies": ["Yes."]}) and not awaits(user={"knows": "It is Postgres."})


def test_an_answer_that_was_cut_off_did_not_choose_to_stop():
    assert not awaits(stop="cut-off")


def test_an_agent_that_changed_files_waits_only_if_it_says_so():
    assert not awaits(f"Done. {QUESTION}", diff=DIFF)
    assert awaits("I wrote the spec. Please confirm it before I implement it.", diff=DIFF)


def test_an_offer_to_do_the_very_work_that_was_asked_for_is_a_wait():
    text = f"{WORK} Want me to add it?"
    assert awaits(text, diff="", verify="pytest", passed=[False]) and not awaits(text, diff="")
