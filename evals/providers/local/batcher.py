"""One thread that owns the model, and generates for waiting callers in batches."""

import atexit
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from evals.providers.local.chatml import TURN_END, Tokens

TEMPERATURE = 0.7
TOP_K = 40
MAX_BATCH = 16
MAX_BATCH_TOKENS = 8192  # bounds memory: every token in a batch keeps its attention state
MAX_CACHED_TOKENS = 4096
# Only a batch's shortest prompt is read at once; the rest of a longer one goes token by token.
MAX_LENGTH_SPREAD = 16
GATHER_SECONDS = 0.05


@dataclass(eq=False)
class Job:
    """Generate until the turn ends, `ends` accepts a token, or there are `limit` of them."""

    prefix: Tokens  # read once, however many jobs start with it
    prompt: Tokens
    limit: int
    ends: Callable[[str], bool] = lambda token: False
    wants_logits: bool = False
    tokens: list[str] = field(default_factory=list)
    logits: NDArray[np.float32] | None = None  # of the last token's position
    done: Future[None] = field(default_factory=Future)

    def batches_with(self, other: "Job") -> bool:
        same_kind = (self.prefix, self.wants_logits) == (other.prefix, other.wants_logits)
        return same_kind and abs(len(self.prompt) - len(other.prompt)) <= MAX_LENGTH_SPREAD


class Batcher:
    def __init__(self, generator: ctranslate2.Generator) -> None:
        self._generator = generator
        self._waiting: list[Job] = []
        self._changed = threading.Condition()
        self._cached_prefixes: set[Tokens] = set()
        self._exiting = False
        self._thread = threading.Thread(target=self._work, name="local-model", daemon=True)
        self._thread.start()
        atexit.register(self._leave_native_code)

    def run(self, job: Job) -> Job:
        with self._changed:
            self._waiting.append(job)
            self._changed.notify()
        job.done.result()
        return job

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                self._generate(batch)
            except Exception as error:
                for job in batch:
                    if not job.done.done():
                        job.done.set_exception(error)

    def _next_batch(self) -> list[Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._exiting)
        time.sleep(GATHER_SECONDS)
        with self._changed:
            if self._exiting:
                return []
            oldest = self._waiting[0]
            length = len(oldest.prefix) + len(oldest.prompt) + oldest.limit
            size = max(1, min(MAX_BATCH, MAX_BATCH_TOKENS // length))
            batch = [job for job in self._waiting if job.batches_with(oldest)][:size]
            self._waiting = [job for job in self._waiting if job not in batch]
            return batch

    def _generate(self, batch: list[Job]) -> None:
        def on_token(step: Any) -> bool:
            if self._exiting:
                return True  # the caller is left waiting: half an answer must not be stored
            job = batch[step.batch_id]
            job.tokens.append(step.token)
            if job.wants_logits:
                job.logits = np.array(step.logits).ravel()
            finished = step.is_last or job.ends(step.token) or len(job.tokens) >= job.limit
            if finished:
                job.done.set_result(None)
            return bool(finished)

        self._make_room_for(batch[0].prefix)
        self._generator.generate_batch(
            [list(job.prompt) for job in batch],
            static_prompt=list(batch[0].prefix) or None,
            include_prompt_in_result=False,
            max_length=max(job.limit for job in batch) + 2 * MAX_LENGTH_SPREAD,
            end_token=TURN_END,
            sampling_temperature=TEMPERATURE,
            sampling_topk=TOP_K,
            return_logits_vocab=batch[0].wants_logits,
            callback=on_token,
        )

    def _make_room_for(self, prefix: Tokens) -> None:
        """Reload the model if its cache is full, since nothing else drops old prefixes."""
        cached = self._cached_prefixes
        if prefix and prefix not in cached:
            if cached and sum(map(len, [*cached, prefix])) > MAX_CACHED_TOKENS:
                self._generator.unload_model()
                self._generator.load_model()
                cached.clear()
            cached.add(prefix)

    def _leave_native_code(self) -> None:
        """Stop the thread, because the process crashes if it exits while native code is at work."""
        with self._changed:
            self._exiting = True
            self._changed.notify()
        self._thread.join()
