import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judges import rubric
from judges.questions import UnusableReplyError
from judges.tasks import Dimension, Rubric, Task, Turn

DIMENSIONS = (
    Dimension(name="style", description="Reads well.", max_score=10),
    Dimension(name="cites", description="Cites a source.", max_score=40, pass_or_fail=True),
    Dimension(name="brief", description="Is brief.", max_score=50, pass_or_fail=True),
)
TASK = Task(id="t", turns=(Turn(role="user", content="Hi"),), rubric=Rubric(dimensions=DIMENSIONS))


def reply(*marks):
    listed = [{"name": name, "rationale": "Seen.", "score": score} for name, score in marks]
    return json.dumps({"dimensions": listed})


def scored(style=7, cites=1, brief=0):
    return reply(("style", style), ("cites", cites), ("brief", brief))


def test_marks_are_matched_by_name_and_an_expectation_earns_its_whole_share():
    text = f"Here:\n```json\n{reply(('Brief', 0), (' cites', 1), ('STYLE', 7.5))}\n```"
    assert rubric.read(TASK, text).points == {"style": 7.5, "cites": 40, "brief": 0}


@pytest.mark.parametrize(
    "text",
    [
        *(scored(style=score) for score in (90, -1, None, "7/10", float("nan"), 10**400)),
        *(scored(cites=score) for score in ("false", "No, it is missing", True, 0.5, 40)),
        reply(("cites", 1)),
        reply(),
        reply(("style", 7), ("cites", 0), ("cites", 1), ("brief", 1)),
        reply(("style", 7), ("cites", 1), ("brief", 1), ("extra", 1)),
        scored()[:-30],
        f"The answer says {scored(10, 1, 1)}, but I give {scored(style='low')}",
    ],
    ids=range(17),
)
def test_a_malformed_grading_is_never_a_score(text):
    with pytest.raises(UnusableReplyError):
        rubric.read(TASK, text)


FRAGMENTS = ["{", "}", "[", '"', "\\", ",", ":", '"dimensions"', "1e999", "\\ud800", scored()]
SCORES = st.sampled_from([0, 1]) | st.floats() | st.integers() | st.text() | st.none()


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(st.text() | st.sampled_from(FRAGMENTS)).map("".join)
    | st.builds(scored, SCORES, SCORES, SCORES)
)
def test_any_reply_gives_points_in_range_or_our_own_error(text):
    try:
        points = rubric.read(TASK, text).points
    except UnusableReplyError:
        return
    assert 0 <= points["style"] <= 10 and points["cites"] in (0, 40) and points["brief"] in (0, 50)
