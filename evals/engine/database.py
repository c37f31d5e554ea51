"""The one way the engine changes its records."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import transaction

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# SQLite takes one writer at a time and makes the others poll; a lock hands over at once.
_turn = threading.RLock()


def exclusively(change: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run in a transaction that no other change of the engine's overlaps. Keep it short."""

    @wraps(change)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _turn, transaction.atomic(savepoint=False):
            return change(*args, **kwargs)

    return run
