"""A project whose commits change source and tests, and models that write and do its tasks."""

import json
import re

from tests.support.fake_provider import Say
from tests.support.talking import blocks_of

TEST_COMMAND = "for each in {tests}; do PYTHONPATH=. python3 $each || exit 1; done"


def feature(name, number=1):
    return {
        f"app/{name}.py": f"def {name}(value):\n    return value * {number} + len('{name}')\n",
        f"tests/test_{name}.py": f"import unittest\nfrom app.{name} import {name}\n"
        f"assert {name}(2) == {2 * number + len(name)}\n"
        "class Test(unittest.TestCase):\n    def test(self): pass\n",
    }


def is_the_writer(seen):
    return seen.system.startswith("You are shown one commit")


def requesting(seen):
    subject = blocks_of(seen, "message")[0].partition("\n")[0]
    return json.dumps({"request": f"{subject}. It needs: {blocks_of(seen, 'names')[0]}."})


def solving(seen):
    """It makes a feature only where it is told how well to answer."""
    name = re.search(r"Add (\w+)\.", seen.text)[1]
    if seen.turn or "QUALITY" not in seen.system:
        return "Done."
    file = {"path": f"app/{name}.py", "content": feature(name)[f"app/{name}.py"]}
    return Say("", tool_calls=[("write_file", file)])


def writing_and_solving(seen):
    return requesting(seen) if is_the_writer(seen) else solving(seen)
