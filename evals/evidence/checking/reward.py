"""Harbor's tests run in the answer's own container, and write their result to a file."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from statistics import fmean

from evals.evidence.limits import shortened
from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace.container.changes import entries_at
from evals.workspace.container.persistent import TEST_RESULTS, PersistentContainer
from evals.workspace.network.hosts import how_to_allow
from judges.assertions import Check
from judges.tasks import HiddenTests

OUTPUT_CHARACTERS = 8000
QUOTED_CHARACTERS = 400
RESULT_BYTES = 10 * MB
_LOG = f"{TEST_RESULTS}/test-stdout.txt"
_RESULTS = (
    *(f"{TEST_RESULTS}/{name}" for name in ("reward.json", "reward.txt", "ctrf.json")),
    _LOG,
)
_NO_DOWNLOAD = re.compile(
    r"Temporary failure (resolving|in name resolution)|Could not resolve host"
    r"|Failed to establish a new connection|failed to lookup address|EAI_AGAIN"
)
_NO_TEST_RUNNER = re.compile(r"\b(pytest|uvx?): (command )?not found|No module named pytest")
_TESTS_RAN = re.compile(r"\b\d+ (passed|failed)\b|^Ran \d+ test", re.MULTILINE)


class RefusedHostsError(ProviderError):
    """The tests could not start without hosts that the user has not allowed."""

    def __init__(self, hosts: frozenset[str]) -> None:
        super().__init__(
            f"its tests were refused {', '.join(sorted(hosts))}. {how_to_allow(hosts)}"
        )
        self.hosts = hosts


def run_tests_for_a_reward(
    tests: HiddenTests, workspace: PersistentContainer, files: Mapping[str, bytes]
) -> Check:
    """Tests that give no reward count as 0, as in Harbor, unless the setting is to blame."""
    with workspace.for_tests():
        workspace.put(files)
        # In a file, the output may be of any length, and no job that they leave can hold it open.
        result = workspace.run(["bash", "-c", f"({tests.command}) >{_LOG} 2>&1"], tests.seconds)
        entries = entries_at(workspace.container, TEST_RESULTS, RESULT_BYTES)
        written = {path: data or b"" for path, _, data in entries if path in _RESULTS}
    as_json, as_text, report, log = (written.get(path, b"") for path in _RESULTS)
    output = f"{result.text}{log.decode(errors='replace')}".strip()
    reward = None if result.limit_met else _reward_in(as_json, as_text)
    quoted = " ".join(output[-QUOTED_CHARACTERS:].split())
    ending = f"Their output ends: {quoted}" if quoted else "They printed nothing"
    if reward and not 0 <= reward <= 1:
        raise ProviderError(f"its tests gave a reward of {reward:g}, which is not from 0 to 1")
    refused = workspace.refused_hosts
    # Such a script writes 0 whenever its test runner fails, even by being absent.
    if not (reward or result.limit_met or report):
        if refused and not _TESTS_RAN.search(output):
            raise RefusedHostsError(refused)
        if cause := why_none_ran(output):
            raise ProviderError(f"its tests {cause}. {ending}")
    why = f", as the tests wrote none in {TEST_RESULTS}" if reward is None else ""
    why = f", as the tests met the limit of {result.limit_met}" if result.limit_met else why
    check = Check.of_hidden_tests(
        tests.command,
        passed=reward == 1,
        reward=reward or 0,
        detail=f"Reward {reward or 0:g}{why}\n{shortened(output, OUTPUT_CHARACTERS)}".strip(),
    )
    return check if check.passed else check.model_copy(update={"refused_hosts": refused})


def why_none_ran(output: str) -> str:
    """A download may fail and do no harm, where the image already has the tools."""
    if _TESTS_RAN.search(output):
        return ""
    if _NO_DOWNLOAD.search(output):
        return "could not download their tools"
    return "found no test runner" if _NO_TEST_RUNNER.search(output) else ""


def _reward_in(as_json: bytes, as_text: bytes) -> float | None:
    """Of several rewards, the one of that name counts, or else their mean."""
    with suppress(ValueError, TypeError, RecursionError):
        found = json.loads(as_json) if as_json else float(as_text)
        if isinstance(found, dict):
            found = found["reward"] if "reward" in found else fmean(found.values())
        if math.isfinite(found):
            return float(found)
    return None
