import pytest

from evals.formats.config import read_bench_config
from evals.formats.lint import lint_pair
from evals.formats.validate import validate
from skilleval_web.resources import EXAMPLES
from tests.runners.scripted import ScriptedCaller, results, run, write

PROJECT = EXAMPLES / "python-coding"
FIXES = {
    "merge-ranges": ("ranges.py", "[0], end)", "[0], max(end, merged[-1][1]))"),
    "parse-duration": (
        "durations.py",
        "SECONDS[unit]",
        "SECONDS[unit] + parse_duration(rest) if (rest := text[len(number) + 1 :]) "
        "else int(number) * SECONDS[unit]",
    ),
    "split-bill": (
        "bills.py",
        "[cents // people] * people",
        "[cents // people + (n < cents % people) for n in range(people)]",
    ),
}


def test_the_example_validates_and_has_no_key():
    skill, suite = validate(PROJECT / "skills/careful-fixes"), validate(PROJECT / "evals")
    config = read_bench_config(PROJECT / "skill-bench.json")
    assert [task.id for task in suite.suite.tasks] == list(FIXES)
    assert not config.warnings
    assert all("too few" in warning.problem for warning in (*skill.warnings, *suite.warnings))
    assert not lint_pair(skill.skill, suite.suite)
    assert config.api_key is None


@pytest.mark.parametrize("name", FIXES)
def test_a_tasks_tests_fail_before_a_fix_and_pass_after(needs_bubblewrap, name):
    folder, (path, old, new) = PROJECT / "evals" / name, FIXES[name]
    (task,) = validate(folder).suite.tasks
    files = {file: (folder / file).read_bytes() for file in task.files}
    tests = run("python3 -m unittest")
    caller = ScriptedCaller(tests, write(path, files[path].decode().replace(old, new)), tests)
    allowed = read_bench_config(PROJECT / "skill-bench.json").allowed_commands
    answer = caller.answer(files, allowed_commands=allowed)
    before, _, after = (result.text for result in results(answer))
    assert "FAILED (failures=1)" in before
    assert after.startswith("Exit code 0") and "Ran 2 tests" in after
    assert answer.diff.count("diff --git") == 1
