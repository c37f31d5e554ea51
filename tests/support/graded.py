"""Graded suites, with an agent and a judge that act out a planted number of points."""

import json
import re

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from tests.formats.samples import criteria, upload
from tests.support.fake_provider import Say
from tests.support.planted import qualities, skill_text


def task_folder(name="fix", rubric=None):
    return {
        f"{name}/task.md": f"Do {name}.",
        f"{name}/criteria.json": rubric or criteria(),
        f"{name}/app.py": "pass\n",
    }


def graded_comparison(suite=None, baseline=None, quality=87, **skill):
    def bundle(text):
        return Bundle.from_uploads([("SKILL.md", text.encode())])

    return read_comparison(
        bundle(skill_text(quality=quality, **skill)),
        suite=upload(suite or task_folder()),
        baseline=None if baseline is None else bundle(skill_text(quality=baseline)),
    )


def block(seen, label):
    return re.search(rf"<({label}-\w{{16}})>\n(.*)\n</\1>", seen.text, re.DOTALL)[2]


def marks(seen):
    """The answer's QUALITY is its percentage on each dimension; over 50 meets an expectation."""
    percent = sum(qualities(block(seen, "answer")))
    return [
        {
            "name": each["name"],
            "rationale": "As planted.",
            "score": int(percent > 50) if each["pass_or_fail"] else each["max"] * percent / 100,
        }
        for each in json.loads(block(seen, "rubric"))
    ]


def grading(baseline=32, marks=marks):
    """The model works as well as its skills say, and at `baseline` with none."""

    def respond(seen):
        if seen.is_judge:
            return json.dumps({"dimensions": marks(seen)})
        work = f"QUALITY {sum(qualities(seen.system)) or baseline}\n"
        if "write_file" not in seen.tools:
            return work
        write = ("write_file", {"path": "new.txt", "content": work})
        return "Done." if seen.turn else Say("Writing.", tool_calls=[write])

    return respond
