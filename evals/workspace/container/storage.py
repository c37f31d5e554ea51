"""Engines can limit a container's disk only on a few file systems, so it is measured instead."""

import time
from dataclasses import dataclass, field

from evals.formats.limits import MB
from evals.workspace import limits
from evals.workspace.container.engine import the_engine
from evals.workspace.processes import PAUSE_FOR_A_LOOK

SECONDS_BETWEEN_MEASURES = 5


@dataclass
class Storage:
    container: str
    # With 0, the limit of any workspace holds.
    megabytes: int
    _used: int = 0
    _uncounted: int = 0
    _next_look: float = field(default_factory=lambda: time.monotonic() + SECONDS_BETWEEN_MEASURES)

    @property
    def ulimit(self) -> str:
        """A single file can grow faster than it is looked at."""
        return f"ulimit -f {self._most_bytes // 512}; "

    def excess(self, *, at_once: bool = False) -> str:
        """Name the limit if it has been met. A look can take long, so it is not made every time."""
        if at_once or time.monotonic() >= self._next_look:
            self._look()
        is_full = self._used - self._uncounted >= self._most_bytes
        return f"{self._most_bytes // MB:,} MB of files" if is_full else ""

    def begin_anew(self) -> None:
        """The tests get as much room again, so that they can judge an answer that used it all."""
        self._uncounted = self._used

    def _look(self) -> None:
        start, flags = time.monotonic(), ("--size", "--format", "{{.SizeRw}}")
        self._used = int(the_engine().call("container", "inspect", *flags, self.container))
        now = time.monotonic()
        self._next_look = now + max(SECONDS_BETWEEN_MEASURES, PAUSE_FOR_A_LOOK * (now - start))

    @property
    def _most_bytes(self) -> int:
        return self.megabytes * MB or limits.WORKSPACE_BYTES
