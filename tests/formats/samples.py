"""Small valid files, and short ways to read them."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, InputError
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.suites.suite import Suite, read_suite

Files = Mapping[str, str | bytes]

SKILL = "---\nname: notes\ndescription: Tidies notes.\n---\n\n# Notes\n\nBe brief.\n"
TASKS = "tasks:\n" + "".join(f"  - id: t{n}\n    prompt: Tidy note {n}.\n" for n in range(5))
CORE = {
    "correctness": 30,
    "skill_adherence": 25,
    "code_quality": 20,
    "test_coverage": 15,
    "documentation": 10,
}


def criteria(scores: Mapping[str, object] = CORE, key: str = "dimensions", **more: object) -> str:
    items = [{"name": name, "max_score": score} for name, score in scores.items()]
    return json.dumps({key: items, **more}, indent=2)


def evals(*cases: Mapping[str, object]) -> str:
    usual = {"prompt": "Tidy this.", "expected_output": "A tidy note."}
    return json.dumps({"evals": [{**usual, **case} for case in cases]}, indent=2)


def encoded(files: Files) -> dict[str, bytes]:
    return {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}


def upload(files: Files) -> Bundle:
    return Bundle.from_uploads(list(encoded(files).items()))


def write(folder: Path, files: Files) -> Path:
    for path, data in encoded(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def skill_of(files: Files) -> Skill:
    return read_skill(upload(files))


def suite_of(files: Files) -> Suite:
    return read_suite(upload(files))


def refused(read: Callable[..., object], *arguments: object) -> str:
    with pytest.raises(InputError) as raised:
        read(*arguments)
    return str(raised.value)


def said(findings: Iterable[Finding]) -> str:
    return "\n".join(map(str, findings))
