"""Check one answer against a task's assertions."""

from judges import js_regex
from judges.tasks import Assertions
from judges.values import Value


class Check(Value):
    requirement: str
    passed: bool


def check(assertions: Assertions, answer: str) -> tuple[Check, ...]:
    """Raises PatternError when a pattern runs out of time, which is neither pass nor fail."""
    folded = answer.casefold()
    results = [
        *((f"must contain: {t}", t.casefold() in folded) for t in assertions.must_contain),
        *(
            (f"must not contain: {t}", t.casefold() not in folded)
            for t in assertions.must_not_contain
        ),
        *((f"must match: {p}", js_regex.found(p, answer)) for p in assertions.regex_match),
    ]
    if (least := assertions.min_length) is not None:
        results.append((f"must have at least {least} characters", len(answer) >= least))
    if (most := assertions.max_length) is not None:
        results.append((f"must have at most {most} characters", len(answer) <= most))
    return tuple(Check(requirement=text, passed=passed) for text, passed in results)


def failures(checks: tuple[Check, ...]) -> list[str]:
    return [each.requirement for each in checks if not each.passed]


def share_passed(checks: tuple[Check, ...]) -> float:
    return sum(each.passed for each in checks) / len(checks)
