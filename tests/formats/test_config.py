import json

import pytest

from evals.formats.config import BenchConfig, GateConfig, read_bench_config, read_gate_config
from tests.formats.samples import refused, said


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "config.json"
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return save


def test_absent_files_give_defaults(tmp_path):
    assert read_gate_config(tmp_path / "gone.json") == GateConfig()
    assert read_bench_config(tmp_path / "gone.json") == BenchConfig()


def test_gates_are_read_as_windows_saves_them_and_zero_is_a_gate(saved):
    path = saved('\ufeff{\r\n"failBelow": -0.5,\r\n"failIfHurtPct": 0}')
    assert read_gate_config(path) == GateConfig(-0.5, 0)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ({"fail_below": 1}, "Did you mean `failBelow`?"),
        ({"failBelow": "0,5"}, "is not a number"),
        ({"failBelow": True}, "should be a number"),
        ('{"failBelow": NaN}', "finite"),
        ({"failIfHurtPct": 101}, "less than or equal to 100"),
        ([], "not a set of keys"),
        ("", "not valid JSON"),
    ],
)
def test_a_gate_that_would_not_hold_is_refused(saved, content, problem):
    assert problem in refused(read_gate_config, saved(content))


def test_an_unrelated_key_only_warns(saved):
    assert "unknown key `colour`" in said(read_gate_config(saved({"colour": "red"})).warnings)


def test_a_bench_file_is_read_and_its_key_is_not_shown(saved):
    connection = {"api_key": "canary", "model": "m", "endpoint": "http://a", "api_version": "1.10"}
    content = {"provider": "Azure", "max_execution_time": 30, "allowed_commands": ["ruby"]}
    config = read_bench_config(saved(content | {"config": connection}))
    assert (config.provider, config.model, config.base_url) == ("azure", "m", "http://a")
    assert (config.api_version, config.max_execution_time) == ("1.10", 30)
    assert config.allowed_commands == ("ruby",)
    assert config.api_key.get_secret_value() == "canary"
    assert "canary" not in repr(config)


def test_blanks_in_a_scaffold_mean_unset(saved):
    content = {"allowed_commands": None, "config": {"api_key": "", "model": None}}
    assert read_bench_config(saved(content)) == BenchConfig()


@pytest.mark.parametrize(
    "content",
    [
        {"api_key": "canary"},
        {"config": "canary"},
        {"config": {"api_key": ["canary"]}},
        {"config": {"apiKey": "canary"}},
        {"config": {"base_url": "http://canary", "endpoint": "http://b"}},
        '{"config": {"api_key": canary}}',
    ],
)
def test_no_error_repeats_the_key(saved, content):
    assert "canary" not in refused(read_bench_config, saved(content))
