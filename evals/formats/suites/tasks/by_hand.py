"""Makes a task from a request and from what went wrong with its answer, with no model."""

from dataclasses import replace

from evals.documents import stable_hash
from evals.formats.editing import with_line_endings_of
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import read_text
from evals.formats.findings import input_error
from evals.formats.suites.suite import Suite, read_suite
from evals.formats.suites.tasks.appending import Entry, with_tasks

_FILE = "tasks.yaml"
# A judge would take the bare complaint for a description of a good answer.
_EXPECTATION = "Gives no cause for this complaint, which the user made of an earlier answer: "


def entry_by_hand(request: str, complaint: str) -> Entry:
    """The same words get the same id, so a form that is sent twice adds one task."""
    return {
        "id": f"by-hand-{stable_hash([request, complaint])[:8]}",
        "prompt": request,
        "expectations": [_EXPECTATION + " ".join(complaint.split())],
    }


def takes_a_task(suite: Suite) -> bool:
    """Another tool's suite that is stored as a tasks.yaml does too."""
    return suite.main_file == _FILE


def suite_with(suite: Suite, entry: Entry) -> Suite:
    if not takes_a_task(suite):
        problem = f"a task can be added only to a {_FILE}"
        raise input_error(suite.main_file, problem, "Add it to the suite's own files")
    before = suite.files[_FILE]
    text = with_tasks(read_text(before, _FILE), [entry], _FILE)
    files = suite.files | {_FILE: with_line_endings_of(before, text)}
    return replace(read_suite(Bundle(files)), name=suite.name)
