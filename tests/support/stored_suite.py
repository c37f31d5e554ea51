"""A stored suite of several files, to edit."""

from evals.engine.storage.versions import store_skill, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.formats.suites.suite import read_suite
from tests.support.planted import skill_text

TASKS = "tasks:\n- id: t\n  prompt: Hi\n  files: [a.txt, b.txt]\n"


def stored_suite():
    files = {"tasks.yaml": TASKS.encode(), "a.txt": b"A", "b.txt": b"B"}
    version = store_skill(read_skill(Bundle({"SKILL.md": skill_text().encode()})))
    return store_suite(version.skill, read_suite(Bundle(files)))
