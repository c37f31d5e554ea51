"""What a release showed must still be shown. Keys may be added, and prose may be reworded."""

import math
import re

PROSE = frozenset({"headline", "notes", "warning"})
# The releases ended a reason with this. A run that goes on after the upgrade leaves it out.
KEY_TO_THE_LETTERS = re.compile(r" \(A is the \w+\)$")
# A new run forecasts by the latest method.
FORECAST = frozenset({"toSettle"})


def differences(released, current, ignored=PROSE, path=""):
    """This gives a line for each released value that is now missing, or is another."""
    if isinstance(released, dict) and isinstance(current, dict):
        found = []
        for key in sorted(released.keys() - ignored):
            if key in current:
                found += differences(released[key], current[key], ignored, f"{path}.{key}")
            else:
                found.append(f"{path}.{key} is missing")
        return found
    if isinstance(released, list) and isinstance(current, list) and len(released) == len(current):
        return [
            line
            for index, (old, new) in enumerate(zip(released, current, strict=True))
            for line in differences(old, new, ignored, f"{path}[{index}]")
        ]
    return [] if _is_same(released, current) else [f"{path} was {released!r}, and is {current!r}"]


def _is_same(released, current):
    if isinstance(released, bool) != isinstance(current, bool):
        return False
    # A sum may be taken in another order.
    if isinstance(released, float) and isinstance(current, float):
        return math.isclose(released, current, abs_tol=1e-12)
    if isinstance(released, str):
        return current in (released, KEY_TO_THE_LETTERS.sub("", released))
    return released == current
