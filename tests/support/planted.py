"""Skills with a known effect, and a model and a judge that act it out."""

import json
import re

import yaml

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from tests.support.fake_provider import Say


def skill_text(name="greeter", quality=2, body=""):
    """The planted model answers as well as the skill's quality says, and at 0 without one."""
    return f"---\nname: {name}\ndescription: Greets.\n---\nAnswer with QUALITY {quality}.\n{body}"


def suite_text(tasks=6):
    if isinstance(tasks, int):
        tasks = [{"id": f"t{n}", "prompt": f"Question {n}?"} for n in range(1, tasks + 1)]
    return yaml.safe_dump({"tasks": tasks})


def write_skill(folder, tasks=6, **skill):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(skill_text(**skill), "utf-8")
    (folder / "tasks.yaml").write_text(suite_text(tasks), "utf-8")


def comparison(tasks=6, baseline=None, files=(), **skill):
    def bundle(text, *more):
        return Bundle.from_uploads([("SKILL.md", text.encode()), *more])

    return read_comparison(
        bundle(skill_text(**skill), *files),
        suite=Bundle.from_uploads([("tasks.yaml", suite_text(tasks).encode())]),
        baseline=None if baseline is None else bundle(skill_text(**baseline)),
    )


def edit(before, after, tasks=6):
    """Two versions of a skill, each given as its files. They share the usual SKILL.md."""

    def bundle(files):
        texts = {"SKILL.md": skill_text()} | files
        return Bundle.from_uploads([(path, text.encode()) for path, text in texts.items()])

    suite = Bundle.from_uploads([("tasks.yaml", suite_text(tasks).encode())])
    return read_comparison(bundle(after), suite=suite, baseline=bundle(before))


def calling(*calls):
    """A model that makes these tool calls if it can, and answers as well as what it was told."""

    def respond(seen):
        if seen.tools and not seen.turn:
            return Say("Let me look.", tool_calls=calls)
        return f"An answer of QUALITY {sum(qualities(seen.text))}."

    return acting(respond)


def verdict(winner, margin=2, rationale="Clearer."):
    return json.dumps({"rationale": rationale, "winner": winner, "margin": margin})


def qualities(text):
    return [int(number) for number in re.findall(r"QUALITY (-?\d+)", text)]


def answer(seen):
    return f"An answer of QUALITY {sum(qualities(seen.system))}."


def judgement(seen):
    first, second = (qualities(part)[-1] for part in seen.messages[-1][1].split("<answer-B-"))
    lead = first - second
    return verdict("tie" if lead == 0 else "A" if lead > 0 else "B", min(abs(lead), 3))


def acting(answer=answer, judge=judgement):
    return lambda seen: judge(seen) if seen.is_judge else answer(seen)
