"""Fuzz one of our own parsers for ten minutes: python -m benchmarks.fuzz NAME

Needs `pip install atheris`. Anything but a result or our own error stops it, with the input.
"""

import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["evals", "judges", "yaml"]):
    from evals.formats.calibration_file import read_calibration
    from evals.formats.config import read_bench_config, read_gate_config
    from evals.formats.files.archive import zip_files
    from evals.formats.findings import InputError
    from evals.formats.trigger_set import read_trigger_set
    from judges import js_regex, pairwise, rubric
    from judges.questions import UnusableReplyError
    from judges.tasks import Task, Turn
    from judges.values import storable
    from tests.formats import samples

SECONDS = 600
SCRATCH = tempfile.TemporaryDirectory()
TASK = Task(id="t", turns=(Turn(role="user", content="Hi"),))
MARKS = [{"name": each.name, "rationale": "So.", "score": 1} for each in rubric.GENERAL.dimensions]
RICH_TASKS = """tasks:
  - &a {id: 1, skillTarget: x, context: "c", turns: [{role: user, content: Hi}]}
  - id: b
    prompt: |
      Go
    assertions: {must_contain: [a], regex_match: ['/a+/i'], min_length: 1}
"""


def file(read, name, data, beside=None):
    with suppress(InputError):
        result = read({name: data, **(beside or {})})
        assert read(result.files).digest == result.digest


def lone_file(data):
    path = Path(SCRATCH.name, "config.json")
    path.write_bytes(data)
    for read in (read_gate_config, read_bench_config):
        with suppress(InputError):
            read(path)
    for read in (read_trigger_set, read_calibration):
        with suppress(InputError):
            read(samples.upload({"set.yaml": data}))


def reply(data):
    for read in (pairwise.read, partial(rubric.read, TASK)):
        with suppress(UnusableReplyError):
            read(storable(data.decode(errors="replace")))


def pattern(data):
    with suppress(js_regex.PatternError):
        js_regex.found(storable(data.decode(errors="replace")), "Some text, 42.")


PARSERS = {
    "skill": (partial(file, samples.skill_of, "SKILL.md"), [samples.SKILL + "[a](b.md) `c/d.md`"]),
    "zip": (
        partial(file, samples.skill_of, "a.zip"),
        [zip_files(samples.encoded({"a/SKILL.md": samples.SKILL, "a/b.md": "B"}))],
    ),
    "tasks": (partial(file, samples.suite_of, "tasks.yaml"), [RICH_TASKS]),
    "evals": (
        partial(file, samples.suite_of, "evals.json", beside={"a": "A"}),
        [samples.evals({"files": ["a"], "expectations": ["Is tidy", {"text": "Short"}]})],
    ),
    "criteria": (
        partial(file, samples.suite_of, "criteria.json", beside={"task.md": "Do it."}),
        [samples.criteria(pass_threshold=70), samples.criteria({"a": 100}, "checklist")],
    ),
    "lone-files": (
        lone_file,
        [
            '{"failBelow": 1, "suites": {"a": "b"}, "provider": "openai", "config": {"model": ""}}',
            '[{"query": "Hi", "should_trigger": true}]',
            "calibration:\n- {id: a, task: Hi, outputA: a, outputB: b, expectedWinner: A}",
        ],
    ),
    "reply": (
        reply,
        [
            '```json\n{"rationale": "So.", "winner": "A", "margin": 2}\n```',
            f"<think>Hm</think>{json.dumps({'dimensions': MARKS})}",
        ],
    ),
    "pattern": (pattern, [r"/^(?<n>\d{1,3}|[^\w-])+?\k<n>(?=\u{41})\p{L}$/iu", "(?i)a(b|c)*"]),
}

if __name__ == "__main__":
    parse, seeds = PARSERS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        samples.write(Path(corpus), {str(number): seed for number, seed in enumerate(seeds)})
        limits = [f"-max_total_time={SECONDS}", "-timeout=30", "-seed=1"]
        atheris.Setup([sys.argv[0], corpus, *limits], lambda data: parse(data))
        atheris.Fuzz()
