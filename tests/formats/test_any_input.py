"""Whatever a reader is given, the result is something that reads back the same, or InputError."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evals.formats.config import read_bench_config, read_gate_config
from evals.formats.files.archive import zip_files
from evals.formats.findings import InputError
from judges.values import storable
from tests.formats.samples import SKILL, TASKS, criteria, encoded, evals, skill_of, suite_of

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)

KEYS = st.sampled_from(
    [
        *("id", "prompt", "turns", "context", "assertions", "regex_match", "min_length", "files"),
        *("name", "max_score", "failBelow", "config", "api_key", "allowed_commands", "text"),
    ]
)
TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\ud800./"), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)
ENTRIES = st.dictionaries(KEYS, VALUES, max_size=3)
SYNTAX = st.text("-:#&*!|>[]{},'\"\\ \n\ta", max_size=6).map(str.encode)


def damaged(sample: bytes) -> st.SearchStrategy[bytes]:
    """Any bytes, or the sample with some spliced in, which gets much further into a reader."""
    splices = st.tuples(st.integers(0, len(sample)), st.integers(0, 4), st.binary() | SYNTAX)
    return st.binary() | splices.map(lambda s: sample[: s[0]] + s[2] + sample[s[0] + s[1] :])


def check(read, files) -> None:
    try:
        result = read(files)
    except InputError as error:
        assert len(str(error).splitlines()) == len(error.errors) > 0
        assert storable(str(error)) == str(error)
    else:
        assert 0 < len(storable(result.name)) <= 200
        assert read(result.files).digest == result.digest


@pytest.mark.parametrize(
    ("read", "name", "sample", "beside"),
    [
        (skill_of, "SKILL.md", SKILL.encode(), {}),
        (skill_of, "a.zip", zip_files(encoded({"a/SKILL.md": SKILL})), {}),
        (suite_of, "tasks.yaml", TASKS.encode(), {}),
        (suite_of, "evals.json", evals({"files": ["a"]}).encode(), {"a": "A"}),
        (suite_of, "criteria.json", criteria().encode(), {"task.md": "Do it."}),
    ],
    ids=["skill", "zip", "tasks", "evals", "criteria"],
)
@seeded
@given(data=st.data())
def test_any_bytes(read, name, sample, beside, data):
    check(read, {name: data.draw(damaged(sample)), **beside})


@seeded
@given(ENTRIES)
def test_any_values_in_a_suite(entry):
    check(suite_of, {"tasks.json": json.dumps({"tasks": [{"id": "a", "prompt": "Go", **entry}]})})
    check(suite_of, {"evals.json": evals(entry)})
    rubric = json.dumps({"checklist": [{"name": "a", "max_score": 100, **entry}]})
    check(suite_of, {"task.md": "Do it.", "criteria.json": rubric})


@seeded
@given(TEXT, TEXT)
def test_any_file_names(folder, name):
    check(skill_of, {f"{folder}/SKILL.md": "Body", f"{folder}/{name}": ""})
    task = {"task.md": "Do it.", "criteria.json": criteria(), name: ""}
    check(suite_of, {f"{folder}/{path}": text for path, text in task.items()})


@pytest.mark.parametrize("read", [read_gate_config, read_bench_config])
@seeded
@given(damaged(b'{"failBelow": 1, "config": {}}') | ENTRIES.map(json.dumps).map(str.encode))
def test_any_config(read, tmp_path, data):
    (tmp_path / "config.json").write_bytes(data)
    try:
        findings = read(tmp_path / "config.json").warnings
    except InputError as error:
        findings = error.errors
    assert all(finding.file.endswith("config.json") and finding.fix for finding in findings)
