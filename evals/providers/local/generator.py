"""Loads a converted model, unless it has activations that int8 cannot hold."""

import os
import sys
from pathlib import Path
from statistics import fmean

import ctranslate2

from evals.providers.local.chatml import ChatML
from evals.providers.messages import Message

MAX_THREADS = 8
_SENTENCE = "The sun rises in the east and sets in the west, and there are seven days in a week."
# A sound model that is asked to repeat the sentence gives each token about −0.05.
_LEAST_LOG_PROBABILITY = -0.7


def sound_generator(folder: Path, chat: ChatML) -> ctranslate2.Generator:
    sentence = chat.encode(_SENTENCE)
    request = chat.conversation([Message(role="user", text=f"Repeat this exactly: {_SENTENCE}")])
    tokens = [*chat.system("You are a helpful assistant."), *request, *sentence]
    generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=_threads())
    [scores] = generator.score_batch([tokens])
    if fmean(scores.log_probs[-len(sentence) :]) < _LEAST_LOG_PROBABILITY:
        raise ValueError(
            "in int8 it cannot even repeat a sentence, so its answers would mean nothing. Serve "
            "it yourself, as ollama:MODEL or compatible:MODEL"
        )
    return generator


def _threads() -> int:
    """Leave a core free: the threads wait for each other, so one that is held up stalls all."""
    if os.environ.get("OMP_NUM_THREADS"):
        return 0  # CTranslate2 then reads that variable
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(MAX_THREADS, cores - 1))
