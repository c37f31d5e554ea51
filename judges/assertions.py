"""Check one answer against a task's assertions."""

from judges import js_regex
from judges.tasks import Assertions
from judges.values import Text, Value


class Check(Value):
    requirement: str
    passed: bool
    # One that no baseline could pass is shown, and stays out of the score.
    counts: bool = True
    # This is what hidden tests printed, or why a check came out as it did.
    detail: Text = ""


def check(assertions: Assertions, answer: str) -> tuple[Check, ...]:
    """Check an answer. A pattern that times out is no pass or fail, but a PatternError."""
    folded = answer.casefold()
    results = []
    for phrase in assertions.must_contain:
        results.append((f"must contain: {phrase}", phrase.casefold() in folded))
    for phrase in assertions.must_not_contain:
        results.append((f"must not contain: {phrase}", phrase.casefold() not in folded))
    for pattern in assertions.regex_match:
        results.append((f"must match: {pattern}", js_regex.found(pattern, answer)))
    if (least := assertions.min_length) is not None:
        results.append((f"must have at least {least} characters", len(answer) >= least))
    if (most := assertions.max_length) is not None:
        results.append((f"must have at most {most} characters", len(answer) <= most))
    return tuple(Check(requirement=text, passed=passed) for text, passed in results)


def failures(checks: tuple[Check, ...]) -> list[str]:
    return [each.requirement for each in checks if not each.passed]


def share_passed(checks: tuple[Check, ...]) -> float:
    return sum(each.passed for each in checks) / len(checks)
