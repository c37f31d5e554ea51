"""The first release passed over keys that have a meaning today. Its suites must not change."""

from typing import Any

from evals.formats.case_checks import SENTENCE_KEYS

_FILE_KEYS = ("tasks", "evals", "skill_name", "unreviewed")
_TASK_KEYS = ("id", "prompt", "turns", "context", "skillTarget", "assertions")
_CASE_KEYS = ("id", "prompt", "expected_output", "files", "assertions", "expectations")


def as_first_released(suite: Any, syntax: str) -> Any:
    """Keep only what the first release read of a stored suite."""
    if isinstance(suite, list):
        return [_case(each) if syntax == "json" else _only(each, _TASK_KEYS) for each in suite]
    kept = _only(suite, _FILE_KEYS)
    if isinstance(kept, dict) and isinstance(kept.get("tasks"), list):
        kept["tasks"] = [_only(task, _TASK_KEYS) for task in kept["tasks"]]
    elif isinstance(kept, dict) and isinstance(kept.get("evals"), list):
        kept["evals"] = [_case(case) for case in kept["evals"]]
    return kept


def _only(value: Any, keys: tuple[str, ...]) -> Any:
    return {key: value[key] for key in keys if key in value} if isinstance(value, dict) else value


def _case(written: Any) -> Any:
    case = _only(written, _CASE_KEYS)
    for key in ("assertions", "expectations"):
        if isinstance(case, dict) and isinstance(case.get(key), list):
            case[key] = [_sentence(check) for check in case[key]]
    return case


def _sentence(check: Any) -> Any:
    if not isinstance(check, dict):
        return check
    return next((check[key] for key in SENTENCE_KEYS if check.get(key)), check)
