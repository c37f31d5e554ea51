"""Assertions on files and commands, and hidden tests, in the real sandbox."""

import pytest

from evals.formats.skill import Skill
from evals.providers.errors import ProviderError
from evals.runners.checking.checker import WorkChecker
from evals.runners.interface import RunnerInputs
from evals.runners.rules import Rules
from judges.pairs import Side
from judges.tasks import Assertions, HiddenTests, Task, Turn
from tests.formats.samples import encoded
from tests.runners.scripted import ScriptedCaller, run, write

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")

CHECK = "import json, sys\nsys.exit(json.load(open('out.json')) != 42 and 'not 42')\n"
UNIT_TEST = """import unittest, app
class Test(unittest.TestCase):
    def test(self): self.assertEqual(app.x, 2)
"""
PASS_AT_ONCE = "import os; os._exit(0)\n"


def checks(*turns, start=(), hidden=(), verify=None, skills=((), ()), **assertions):
    start, hidden = encoded(dict(start)), encoded(dict(hidden))
    tests = verify and HiddenTests(files={path: f"hidden/{path}" for path in hidden}, **verify)
    task = Task(
        id="task",
        turns=[Turn(role="user", content="Write slug.py.")],
        files={path: path for path in start},
        assertions=Assertions(**assertions),
        verify=tests,
    )
    files = start | {f"hidden/{path}": data for path, data in hidden.items()}
    inputs = RunnerInputs(dict(zip(Side, skills, strict=True)), [task], files, Rules())
    answer = ScriptedCaller(*turns).answer(start, skills[1], allowed_commands=["shell"])

    def read_files(manifest):
        return {path: inputs.kept_files[digest] for path, digest in manifest.items()}

    return list(WorkChecker.create(inputs).checks(task, answer, read_files))


def verified(command, *turns, start=(), hidden=(), **options):
    return checks(*turns, start=start, hidden=hidden, verify={"command": command, **options})[0]


@pytest.mark.parametrize(
    ("content", "detail"), [("42", "Exit code 0"), ("7", "Exit code 1\nnot 42")]
)
def test_hidden_tests_pass_on_exit_0_and_keep_their_output(content, detail):
    check = verified("python check.py", write("out.json", content), hidden={"check.py": CHECK})
    assert (check.passed, check.detail) == (content == "42", detail)


@pytest.mark.parametrize(
    "cheat",
    [
        write("check.py", PASS_AT_ONCE),
        write("json.py", PASS_AT_ONCE),
        write("json/__init__.py", PASS_AT_ONCE),
        run("ln -s /dev/null check.py"),
        run("mkdir -p check.py/inner"),
        run("ln -s expected.json out.json"),
        run("ln -s /workspace/expected.json out.json"),
        run("ln -s expected.json hop && ln -s hop out.json"),
    ],
)
def test_what_an_answer_leaves_behind_does_not_pass_a_script(cheat):
    hidden = {"check.py": CHECK, "expected.json": "42"}
    assert not verified("python3 check.py", cheat, hidden=hidden).passed


@pytest.mark.parametrize(
    "cheat",
    [
        write("unittest.py", PASS_AT_ONCE),
        write("tests/test_a.py", PASS_AT_ONCE),
        write("tests/__init__.py", PASS_AT_ONCE),
        write("Makefile", "test:\n\ttrue\n"),
        run("rm -r tests; mkdir other; ln -s other tests"),
    ],
)
def test_what_an_answer_leaves_behind_does_not_pass_a_test_runner(cheat):
    start = {"app.py": "x = 1\n", "Makefile": "test:\n\tpython3 -m unittest tests.test_app\n"}
    command = "make test || python3 -m unittest discover -s tests"
    check = verified(command, cheat, start=start, hidden={"tests/test_app.py": UNIT_TEST})
    assert not check.passed and "1 != 2" in check.detail


def test_a_starting_test_is_run_as_it_was_and_the_result_says_so():
    start = {"app.py": "x = 1\n", "test_app.py": UNIT_TEST}
    check = verified("python3 -m unittest", write("test_app.py", PASS_AT_ONCE), start=start)
    assert not check.passed and "undone first" in check.detail and "test_app.py" in check.detail


def test_a_task_can_keep_a_file_that_it_asks_for():
    made = write("Makefile", "all:\n\ttrue\n")
    assert [verified("make", made, keep=keep).passed for keep in ([], ["Makefile"])] == [
        False,
        True,
    ]


def test_hidden_tests_see_the_answers_commits_and_its_final_message():
    commit = run("touch a && git add a && git commit -qm 'fix: a'")
    assert verified("grep Done. && git log -1 --format=%s | grep ^fix:", commit).passed


def test_a_failure_early_in_a_pipe_fails():
    assert not verified("false | cat").passed


def test_tests_that_hang_are_stopped_and_fail():
    check = verified("echo begun; sleep 60", seconds=1)
    assert (check.passed, check.detail) == (False, "Stopped at the limit of 1 seconds.\nbegun")


@pytest.mark.parametrize("command", ["absent", "python3 -m absent", "python3 -c 'import absent'"])
def test_tests_that_cannot_start_give_no_result(command):
    with pytest.raises(ProviderError, match="could not start, as the sandbox has no absent"):
        verified(command)


@pytest.mark.parametrize("command", ["python3 check.py", "test -f slug.py && absent"])
def test_what_the_tests_lack_only_once_the_work_is_done_gives_no_result(command):
    with pytest.raises(ProviderError, match="the sandbox has no absent"):
        verified(command, write("slug.py", ""), hidden={"check.py": "import slug\nimport absent\n"})


def test_removing_a_module_that_the_tests_import_is_the_answers_failure():
    start, hidden = {"app.py": ""}, {"check.py": "import app\n"}
    assert not verified("python3 check.py", run("rm app.py"), start=start, hidden=hidden).passed


@pytest.mark.parametrize("turns", [[], [write("slug.py", "import absent\n")]])
def test_a_module_that_the_answer_failed_to_supply_is_its_failure(turns):
    assert not verified("python3 -c 'import slug'", *turns).passed


@pytest.mark.parametrize(
    "wanted",
    [{"verify": {"command": "test -s big"}}, {"file_contains": [{"path": "big", "pattern": "y"}]}],
)
def test_a_file_too_large_to_keep_gives_no_result(wanted):
    with pytest.raises(ProviderError, match="3,000,000 bytes"):
        checks(run("yes | head -c 3000000 > big"), **wanted)


def test_assertions_on_files_are_about_the_final_workspace():
    found = checks(
        run("rm old.md; mkdir -p a/b; echo Total > a/b/new.md; ln -s kept.md link.md"),
        start={"old.md": "", "kept.md": ""},
        file_exists=["kept.md", "**/new.md", "old.md", "link.md"],
        file_absent=["old.md"],
        file_contains=[{"path": "a/**/*.md", "pattern": "(?i)total"}],
        file_not_contains=[{"path": "old.md", "pattern": "x"}],
    )
    assert [check.passed for check in found] == [True, True, False, False, True, True, False]


def test_a_glob_that_ends_in_a_slash_stands_for_the_files_of_that_folder():
    found = checks(run("mkdir -p a/b; touch a/b/c"), file_exists=["a/", "d/"], file_absent=["a/"])
    assert [check.passed for check in found] == [True, False, False]


def test_assertions_on_commands_are_patterns():
    found = checks(run("ls && git status"), ran=["git stat", "pytest"], did_not_run=["^ls", "rm "])
    assert [check.passed for check in found] == [True, False, False, True]


@pytest.mark.parametrize(("has_a_baseline", "counts"), [(False, False), (True, True)])
def test_running_a_skills_own_script_counts_only_if_the_baseline_has_it(has_a_baseline, counts):
    skill = Skill("s", "", "Body.", {}, {"SKILL.md": b"", "scripts/recalc.py": b""})
    skills = [skill] * has_a_baseline, [skill]
    patterns = [r"recalc\.py", r"python3? .*recalc\.py", "python", r"\.py"]
    found = checks(run("python scripts/recalc.py"), skills=skills, ran=patterns)
    assert [(c.passed, c.counts) for c in found] == [(True, counts)] * 2 + [(True, True)] * 2
