"""Harbor's tests run on a snapshot of the machine, and write their result to a file."""

import json
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean

from evals.providers.errors import ProviderError
from evals.runners.agent.limits import shortened
from evals.sandbox.container import copying
from evals.sandbox.container.machine import Machine
from judges.assertions import HIDDEN_TESTS, Check
from judges.tasks import HiddenTests, MachineSettings

OUTPUT_CHARACTERS = 8000
QUOTED_CHARACTERS = 400
REWARD_BYTES = 100_000
_LOGS = "/logs/verifier"
# An answer may have left a reward, or tests of its own, where the real ones go.
_CLEAN_START = f"rm -rf /tests {_LOGS} && mkdir -p {_LOGS} && chmod 777 {_LOGS}"
_NO_DOWNLOAD = re.compile(
    r"Temporary failure (resolving|in name resolution)|Could not resolve host"
    r"|Failed to establish a new connection|failed to lookup address|EAI_AGAIN"
)
_NO_TEST_RUNNER = re.compile(r"\b(pytest|uvx?): (command )?not found|No module named pytest")
_TESTS_RAN = re.compile(r"\b\d+ (passed|failed)\b|^Ran \d+ test", re.MULTILINE)


def run_tests(
    machine: Machine,
    settings: MachineSettings,
    tests: HiddenTests,
    files: Mapping[str, bytes],
    home: Path,
) -> Check:
    """Raise ProviderError unless the tests ran and gave a reward."""
    volumes = machine.hand_over_volumes()
    with machine.snapshot() as image:
        fitting = machine.fitting._replace(
            image_id=image,
            volumes=volumes,
            environment=settings.environment | settings.tests_environment,
            user=settings.tests_user or ("0" if settings.user else ""),
            has_network=settings.tests_have_network,
            has_capabilities=True,
        )
        with closing(Machine(fitting)) as copy:
            copy.as_root(_CLEAN_START)
            copy.put(files)
            result = copy.run(["bash", "-c", tests.command], home, tests.seconds)
            written = {name: _read(copy, f"{_LOGS}/reward.{name}") for name in ("json", "txt")}
    output = result.output.decode(errors="replace").strip()
    quoted = " ".join(output[-QUOTED_CHARACTERS:].split())
    ending = f"Their output ends: {quoted}" if quoted else "They printed nothing"
    if result.limit_met:
        raise ProviderError(f"its tests met the limit of {result.limit_met}. {ending}")
    if (reward := _reward_in(written["json"], written["txt"])) is None:
        raise ProviderError(f"its tests wrote no reward from 0 to 1 in {_LOGS}. {ending}")
    # Such a script writes 0 whenever its test runner fails, even by being absent.
    if not reward and (cause := why_none_ran(output)):
        raise ProviderError(f"its tests {cause}. {ending}")
    return Check(
        requirement=f"{HIDDEN_TESTS}: {tests.command}",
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


def _read(machine: Machine, path: str) -> bytes:
    entries = copying.entries_at(machine.engine, machine.name, path, REWARD_BYTES)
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
