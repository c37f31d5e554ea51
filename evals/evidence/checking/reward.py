"""Harbor's tests run on a snapshot of the answer's container, and write their result to a file."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from statistics import fmean

from evals.evidence.limits import shortened
from evals.providers.errors import ProviderError
from evals.workspace.container.changes import entries_at
from evals.workspace.container.persistent import TEST_RESULTS, PersistentContainer
from judges.assertions import Check
from judges.tasks import HiddenTests

OUTPUT_CHARACTERS = 8000
QUOTED_CHARACTERS = 400
REWARD_BYTES = 100_000
_NO_DOWNLOAD = re.compile(
    r"Temporary failure (resolving|in name resolution)|Could not resolve host"
    r"|Failed to establish a new connection|failed to lookup address|EAI_AGAIN"
)
_NO_TEST_RUNNER = re.compile(r"\b(pytest|uvx?): (command )?not found|No module named pytest")
_TESTS_RAN = re.compile(r"\b\d+ (passed|failed)\b|^Ran \d+ test", re.MULTILINE)


def run_tests_for_a_reward(
    tests: HiddenTests, workspace: PersistentContainer, files: Mapping[str, bytes]
) -> Check:
    """Raise ProviderError unless the tests ran and gave a reward."""
    with workspace.for_tests() as copy:
        copy.put(files)
        result = copy.run(["bash", "-c", tests.command], tests.seconds)
        written = {name: _read(copy, f"{TEST_RESULTS}/reward.{name}") for name in ("json", "txt")}
    output = result.text.strip()
    quoted = " ".join(output[-QUOTED_CHARACTERS:].split())
    ending = f"Their output ends: {quoted}" if quoted else "They printed nothing"
    if result.limit_met:
        raise ProviderError(f"its tests met the limit of {result.limit_met}. {ending}")
    if (reward := _reward_in(written["json"], written["txt"])) is None:
        raise ProviderError(f"its tests wrote no reward from 0 to 1 in {TEST_RESULTS}. {ending}")
    # Such a script writes 0 whenever its test runner fails, even by being absent.
    if not reward and (cause := why_none_ran(output)):
        raise ProviderError(f"its tests {cause}. {ending}")
    return Check.of_hidden_tests(
        tests.command,
        passed=reward == 1,
        reward=reward,
        detail=f"Reward {reward:g}\n{shortened(output, OUTPUT_CHARACTERS)}".strip(),
    )


def why_none_ran(output: str) -> str:
    """A download may fail and do no harm, where the image already has the tools."""
    if _TESTS_RAN.search(output):
        return ""
    if _NO_DOWNLOAD.search(output):
        return "could not download their tools"
    return "found no test runner" if _NO_TEST_RUNNER.search(output) else ""


def _read(workspace: PersistentContainer, path: str) -> bytes:
    entries = entries_at(workspace.container, path, REWARD_BYTES)
    return next((data or b"" for _, _, data in entries), b"")


def _reward_in(as_json: bytes, as_text: bytes) -> float | None:
    """Of several rewards, the one of that name counts, or else their mean."""
    with suppress(ValueError, TypeError, RecursionError):
        found = json.loads(as_json) if as_json else float(as_text)
        if isinstance(found, dict):
            found = found["reward"] if "reward" in found else fmean(found.values())
        if 0 <= found <= 1:
            return float(found)
    return None
