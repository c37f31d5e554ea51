"""The one retry policy. The SDKs' own are switched off."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from evals.providers.errors import TransientError
from evals.providers.pacing import Pace

T = TypeVar("T")

FIRST_DELAY_SECONDS = 0.5
MAX_DELAY_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 60.0
OUTAGE_ATTEMPTS = 6
RATE_LIMIT_ATTEMPTS = 12  # enough to outlast a per-minute limit more than once


def with_retries(
    attempt: Callable[[], T],
    *,
    sleep: Callable[[float], None] = time.sleep,
    pace: Pace | None = None,
) -> T:
    """Call `attempt` until it raises no TransientError, or patience ends and the last is raised."""
    pace = pace or Pace()
    outages = rate_limits = 0
    successes = pace.successes
    while True:
        try:
            with pace.turn(after_waiting=lambda: sleep(0)):
                return attempt()
        except TransientError as error:
            # They are counted apart, so that a 500 after a long rate limit does not end the call.
            if error.rate_limited:
                # While other calls get through, this one is only queueing.
                rate_limits = 1 if pace.successes > successes else rate_limits + 1
                successes = pace.successes
            else:
                outages += 1
            if outages >= OUTAGE_ATTEMPTS or rate_limits >= RATE_LIMIT_ATTEMPTS:
                raise
            delay = _delay(outages + rate_limits, error.retry_after)
        sleep(delay)


def _delay(failures: int, retry_after: float | None) -> float:
    # Jitter keeps calls that failed together from coming back together.
    ceiling = min(FIRST_DELAY_SECONDS * 2.0 ** (failures - 1), MAX_DELAY_SECONDS)
    back_off = random.uniform(ceiling / 2, ceiling)
    return max(back_off, min(retry_after or 0, MAX_RETRY_AFTER_SECONDS))
