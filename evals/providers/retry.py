"""The one retry policy. The SDKs' own are switched off."""

import math
import random
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from evals.providers.errors import OutageError, TransientError
from evals.providers.pacing import Pace

T = TypeVar("T")

FIRST_DELAY_SECONDS = 0.5
MAX_DELAY_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 60.0
FAULT_ATTEMPTS = 6
RATE_LIMIT_ATTEMPTS = 12  # enough to outlast a per-minute limit more than once
# Calls that hang take long over their attempts, so an outage is reported after this long anyway.
SECONDS_TO_REPORT_AN_OUTAGE = 30


class Backoff(NamedTuple):
    """A call has failed, and is about to wait this long before it is tried again."""

    error: TransientError
    delay: float
    # The call has failed before, and no call that was sent since then has succeeded.
    looks_like_an_outage: bool


def with_retries(
    attempt: Callable[[], T],
    *,
    sleep: Callable[[float], None] = time.sleep,
    pace: Pace | None = None,
    on_backoff: Callable[[Backoff], None] = lambda _: None,
    is_probe: bool = False,
) -> T:
    """Call `attempt` until it raises no TransientError, or until its attempts run out.

    Then the last error is raised if other calls get through, since the fault is this request's.
    Otherwise OutageError is raised. A probe of a model that is known to be down has one attempt.
    """
    pace = pace or Pace()
    faults = rate_limits = 0
    successes = pace.successes
    first_failed_at = math.inf
    while True:
        # Calls that were sent before the first failure say nothing about the model since then.
        others_get_through = pace.success_sent_at > first_failed_at
        try:
            with pace.slot(after_waiting=lambda: sleep(0)):
                return attempt()
        except TransientError as error:
            is_first_failure = first_failed_at == math.inf
            first_failed_at = min(first_failed_at, time.monotonic())
            failing_for = time.monotonic() - first_failed_at
            # Rate limits are counted apart from faults, so a 500 after a long one ends no call.
            if error.rate_limited:
                # While other calls get through, this one is only queueing.
                rate_limits = 1 if pace.successes > successes else rate_limits + 1
                successes = pace.successes
            else:
                faults += 1
            has_no_attempt_left = faults >= FAULT_ATTEMPTS or rate_limits >= RATE_LIMIT_ATTEMPTS
            if has_no_attempt_left and others_get_through:
                raise
            has_hung = faults and failing_for > SECONDS_TO_REPORT_AN_OUTAGE
            if is_probe or has_no_attempt_left or (has_hung and not others_get_through):
                raise OutageError(error, failing_for) from None
            delay = _delay(faults + rate_limits, error.retry_after)
            on_backoff(Backoff(error, delay, not (is_first_failure or others_get_through)))
        sleep(delay)


def _delay(failures: int, retry_after: float | None) -> float:
    # Jitter keeps calls that failed together from coming back together.
    ceiling = min(FIRST_DELAY_SECONDS * 2.0 ** (failures - 1), MAX_DELAY_SECONDS)
    back_off = random.uniform(ceiling / 2, ceiling)
    return max(back_off, min(retry_after or 0, MAX_RETRY_AFTER_SECONDS))
