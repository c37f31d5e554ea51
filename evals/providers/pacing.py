"""How many calls a model gets at once: fewer when it says "too many", then slowly more again."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from evals.providers.errors import TransientError

KEPT_AFTER_A_REFUSAL = 0.9
SECONDS_BETWEEN_LOOKS = 1


class Pace:
    """Each model has one pace, which a process's threads share."""

    def __init__(self) -> None:
        self.limit = math.inf
        self.successes = 0
        # This is when the latest call that succeeded was sent, by the monotonic clock.
        self.success_sent_at = -math.inf
        self._in_flight = 0
        self._cuts = 0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, after_waiting: Callable[[], None]) -> Iterator[None]:
        """Wait for room for one call. `after_waiting` may raise, if it is no longer wanted."""
        has_waited = not self._enter(0)
        while has_waited and not self._enter(SECONDS_BETWEEN_LOOKS):
            after_waiting()
        cuts_before = self._cuts
        try:
            if has_waited:
                after_waiting()
            sent_at = time.monotonic()
            yield
        except TransientError as error:
            # Calls that were sent together and refused together make one cut.
            if error.rate_limited and cuts_before == self._cuts:
                self._cut()
            raise
        else:
            self._grow(sent_at)
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(2)

    def _enter(self, patience: float) -> bool:
        with self._changed:
            if self._changed.wait_for(lambda: self._in_flight < self.limit, patience):
                self._in_flight += 1
                return True
            return False

    def _cut(self) -> None:
        with self._changed:
            self._cuts += 1
            self.limit = max(1, KEPT_AFTER_A_REFUSAL * min(self.limit, self._in_flight))

    def _grow(self, sent_at: float) -> None:
        """Raise the limit by about one for each round trip."""
        with self._changed:
            self.successes += 1
            self.success_sent_at = max(self.success_sent_at, sent_at)
            self.limit += 1 / self.limit


@cache
def pace_of(model: str, address: str) -> Pace:
    return Pace()
