import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event

import pytest

from evals.providers import pacing
from evals.providers.errors import TransientError
from evals.providers.pacing import Pace, pace_of
from evals.providers.retry import RATE_LIMIT_ATTEMPTS, with_retries


class NotWanted(Exception):
    pass


@pytest.fixture(autouse=True)
def _frequent_looks(monkeypatch):
    monkeypatch.setattr(pacing, "SECONDS_BETWEEN_LOOKS", 0.001)


def give_up():
    raise NotWanted


def call_together(pace, count, error=None):
    """Raises NotWanted if one of the calls has to wait."""
    with suppress(TransientError), ExitStack() as calls:
        for _ in range(count):
            calls.enter_context(pace.slot(give_up))
        if error:
            raise error


def rate_limit():
    return TransientError("too many", rate_limited=True)


def test_only_a_rate_limit_holds_calls_back():
    pace = Pace()
    call_together(pace, 500, TransientError("outage"))
    assert pace.limit == math.inf


def test_calls_refused_together_make_one_cut():
    pace = Pace()
    call_together(pace, 20, rate_limit())
    assert pace.limit == 18
    with pytest.raises(NotWanted):
        call_together(pace, 19)
    call_together(pace, 18)


def test_one_call_is_always_let_through_and_successes_let_in_more():
    pace = Pace()
    for _ in range(5):
        call_together(pace, 1, rate_limit())
    assert pace.limit == 1
    for count in (1, 2, 3):
        call_together(pace, count)


def test_a_waiting_call_goes_when_a_place_is_free():
    pace, is_waiting = Pace(), Event()
    call_together(pace, 1, rate_limit())

    def call():
        with pace.slot(is_waiting.set):
            pass

    with ThreadPoolExecutor() as pool:
        with pace.slot(give_up):
            waiting = pool.submit(call)
            assert is_waiting.wait(60)
            assert not waiting.done()
        waiting.result(60)


def test_a_call_keeps_its_patience_while_others_get_through():
    pace = Pace()
    refusals = [rate_limit() for _ in range(3 * RATE_LIMIT_ATTEMPTS)]

    def attempt():
        if refusals:
            raise refusals.pop()
        return "ok"

    assert with_retries(attempt, sleep=lambda _: call_together(pace, 1), pace=pace) == "ok"


def test_each_model_and_address_has_a_pace_of_its_own():
    assert pace_of("a", "") is pace_of("a", "")
    assert len({pace_of("a", ""), pace_of("b", ""), pace_of("a", "elsewhere")}) == 3
