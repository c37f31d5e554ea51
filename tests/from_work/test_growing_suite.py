"""Tasks are added to a suite, and nothing that a person wrote in it changes."""

import pytest
import yaml

from evals.formats.findings import InputError
from skilleval_web.cli.authoring.growing_suite import GrowingSuite

NEW = {"id": "new", "prompt": "Two lines,\n\n  and more.\n"}


@pytest.fixture
def suite(tmp_path):
    return GrowingSuite(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "tasks:\n- id: a\n  prompt: Hi.",
        "# Mine.\r\ntasks:\r\n    - id: a  # Keep.\r\n      prompt: |\r\n        Hi.\r\n",
        "tasks:\n  -\n    id: a\n    prompt: Hi.\n\n# All.\nuser: Nothing.\nunreviewed: false\n",
        "---\nunreviewed: true\ntasks:\n  - {id: a, prompt: Hi.}\n...\n",
    ],
)
def test_every_line_that_was_there_stays(text, suite):
    suite.tasks_file.write_bytes(text.encode())
    suite.add([NEW])
    now = suite.tasks_file.read_bytes().decode()
    found = yaml.safe_load(now)
    assert ([each["id"] for each in found["tasks"]], found["unreviewed"]) == (["a", "new"], True)
    assert found["tasks"][1] == NEW
    kept = [line.rstrip("\n") for line in text.split("\n") if "unreviewed" not in line]
    assert set(kept) <= set(now.split("\n"))


def test_a_task_that_was_deleted_is_not_added_again(suite):
    suite.add([NEW, {"id": "other", "prompt": "Hi."}])
    suite.tasks_file.write_text(mine := "tasks:\n- {id: other, prompt: Hello.}\n")
    suite.add([NEW])
    assert suite.tasks_file.read_text() == mine


@pytest.mark.parametrize("text", ["tasks: [{id: a, prompt: Hi}]", "tasks:\n- a: [", "- id: a"])
def test_a_file_that_cannot_grow_is_refused_beforehand(text, suite):
    suite.tasks_file.write_text(text)
    with pytest.raises(InputError, match=r"tasks\.yaml"):
        suite.require_room()
