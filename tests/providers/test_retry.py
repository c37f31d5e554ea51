import pytest

from evals.providers import retry
from evals.providers.errors import FatalError, ProviderError, TransientError
from evals.providers.registry import send
from evals.providers.retry import with_retries
from tests.providers.calls import every_hosted_model, request
from tests.support.fake_provider import Fail

OUTAGE = TransientError("down")
RATE_LIMIT = TransientError("slow down", rate_limited=True)


def failing(*errors):
    """An attempt that raises each of these in turn, and then succeeds."""
    remaining = list(errors)

    def attempt():
        if remaining:
            raise remaining.pop(0)
        return "ok"

    return attempt


@every_hosted_model
def test_a_call_survives_an_outage_and_a_rate_limit(provider, model):
    responses = iter([Fail(503), Fail(429, retry_after=9), "at last"])
    provider.respond = lambda seen: next(responses)
    waits = []
    assert with_retries(lambda: send(request(model)), sleep=waits.append).text == "at last"
    assert waits[1] == 9


def test_an_outage_is_tried_six_times_with_growing_jittered_waits():
    waits = []
    with pytest.raises(TransientError, match="the last"):
        with_retries(failing(*[OUTAGE] * 5, TransientError("the last")), sleep=waits.append)
    ceilings = [retry.FIRST_DELAY_SECONDS * 2**doublings for doublings in range(5)]
    assert all(top / 2 <= wait <= top for wait, top in zip(waits, ceilings, strict=True))
    assert waits != ceilings


def test_a_rate_limit_gets_more_patience_but_not_endless():
    waits = []
    assert with_retries(failing(*[RATE_LIMIT] * 11, OUTAGE), sleep=waits.append) == "ok"
    assert max(waits) <= retry.MAX_DELAY_SECONDS
    with pytest.raises(TransientError):
        with_retries(failing(*[RATE_LIMIT] * 12), sleep=waits.append)


def test_retry_after_is_honoured_only_up_to_a_bound():
    waits = []
    with_retries(failing(TransientError("next week", retry_after=604_800)), sleep=waits.append)
    assert waits == [retry.MAX_RETRY_AFTER_SECONDS]


@pytest.mark.parametrize("error", [FatalError("key"), ProviderError("too long"), KeyError("bug")])
def test_nothing_else_is_retried(error):
    with pytest.raises(type(error)):
        with_retries(failing(error))


def test_a_sleep_that_raises_ends_the_retries():
    def stopped(seconds):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        with_retries(failing(OUTAGE), sleep=stopped)
