"""Whatever a release offered is still offered."""

import json
import subprocess
import sys

import pytest

from tests.upgrade.deployment import CHECKOUT, environment_for
from tests.upgrade.interface import interface_of
from tests.upgrade.snapshots import FORMATS

RELEASED = {
    line
    for folder in FORMATS
    for line in (folder / "interface.txt").read_text("utf-8").splitlines()
}
ENTRY_POINTS = sorted(line.split()[-1] for line in RELEASED if line.startswith("python -m: "))
# This finds a module as `python -m` does, but does not run it.
FIND = """
import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
if spec.submodule_search_locations:
    spec = importlib.util.find_spec(f"{sys.argv[1]}.__main__")
print(spec.origin)
"""


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment_for(CHECKOUT), capture_output=True, text=True)


def test_everything_that_was_released_is_still_offered():
    assert RELEASED
    assert sorted(RELEASED - set(interface_of(CHECKOUT))) == []


@pytest.mark.parametrize("module", ENTRY_POINTS)
def test_a_documented_entry_point_is_still_there(module):
    result = python("-c", FIND, module)
    assert result.stdout.startswith(str(CHECKOUT)), result.stderr


def test_the_schema_entry_point_prints_a_schema():
    assert "$defs" in json.loads(python("-m", "evals.reports.schema").stdout)


def test_the_actions_entry_point_asks_for_its_input():
    result = python("-m", "skilleval_web.action")
    assert result.returncode == 2
    assert "skill-path" in result.stdout
