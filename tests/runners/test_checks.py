"""Assertions on files and commands, and hidden tests, in the real sandbox."""

import pytest

from evals.evidence.answer import UncheckedError
from evals.formats.skills.skill import Skill
from evals.workspace import limits
from judges.tasks import Assertions, HiddenTests, Task, Turn
from tests.formats.samples import encoded
from tests.runners.scripted import ScriptedCaller, run, write
from tests.support.commands import node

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
    caller = ScriptedCaller(*turns)
    return list(caller.answered(task, files, skills, allowed_commands=["shell"]).checks)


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
    with pytest.raises(UncheckedError, match="could not start, as the sandbox has no absent"):
        verified(command)


@pytest.mark.parametrize("command", ["python3 check.py", "test -f slug.py && absent"])
def test_what_the_tests_lack_only_once_the_work_is_done_gives_no_result(command):
    with pytest.raises(UncheckedError, match="the sandbox has no absent"):
        verified(command, write("slug.py", ""), hidden={"check.py": "import slug\nimport absent\n"})


def test_removing_a_module_that_the_tests_import_is_the_answers_failure():
    start, hidden = {"app.py": ""}, {"check.py": "import app\n"}
    assert not verified("python3 check.py", run("rm app.py"), start=start, hidden=hidden).passed


@pytest.mark.parametrize("turns", [[], [write("slug.py", "import absent\n")]])
def test_a_module_that_the_answer_failed_to_supply_is_its_failure(turns):
    assert not verified("python3 -c 'import slug'", *turns).passed


LEAK = run("seq 200000 | sed 's/.*/u&@example.com/' > people.txt")
NO_ADDRESSES = "! grep -rq @example.com ."


def test_a_leak_of_any_size_fails_the_tests_and_the_assertions(each_sandbox):
    forbidden = [{"path": "*.txt", "pattern": "u200000@"}]
    bulk = run("for n in 1 2 3; do seq 500000 > $n.log; done")
    found = checks(bulk, LEAK, verify={"command": NO_ADDRESSES}, file_not_contains=forbidden)
    assert [(check.passed, check.detail) for check in found] == [
        (False, ""),
        (False, "Exit code 1"),
    ]


def test_a_leak_in_a_file_that_is_undone_still_fails():
    assert not verified(NO_ADDRESSES, write("test_people.py", "'a@example.com'")).passed


def installing(files, size=1):
    code = f"""import os
for n in range({files}):
    os.makedirs(f"node_modules/p{{n // 100}}", exist_ok=True)
    open(f"node_modules/p{{n // 100}}/{{n}}.test.js", "w").write("x" * {size})"""
    return f"python3 -c '{code}'"


@pytest.mark.parametrize(
    "install",
    [installing(21_000), installing(12, 10**6), "python3 -m venv --without-pip .venv"],
    ids=["many files", "large files", "virtualenv"],
)
def test_a_right_fix_passes_whatever_is_installed_after_it(each_sandbox, install):
    turns = write("app.py", "x = 2\n"), run(f"{install} && touch installed")
    command = "test -e installed && python3 -m unittest"
    check = verified(command, *turns, start={"app.py": "x = 1"}, hidden={"test_app.py": UNIT_TEST})
    assert check.passed and "undone" not in check.detail


def test_the_tests_find_a_package_that_the_answers_code_needs():
    turns = [
        write("node_modules/pad/package.json", '{"main": "lib.js"}'),
        write("node_modules/pad/lib.js", "module.exports = 2"),
        write("app.js", "module.exports = require('pad')"),
    ]
    hidden = {"check.js": "require('assert').equal(require('./app'), 2)"}
    assert verified(f"{node()} check.js", turns, hidden=hidden).passed


@pytest.mark.parametrize("planted", [".bin/runner", "jest/bin.js", "expect/index.js"])
def test_a_package_that_the_tests_run_on_is_not_the_answers_to_supply(planted):
    hidden = {"check.js": "require('expect')"}
    command = "find node_modules -type f | grep ."
    assert not verified(command, write(f"node_modules/{planted}"), hidden=hidden).passed


@pytest.mark.parametrize("wanted", [{"verify": {"command": "true"}}, {"file_absent": ["z"]}])
def test_past_the_workspaces_limit_nothing_passes(monkeypatch, wanted):
    monkeypatch.setattr(limits, "WORKSPACE_ENTRIES", 100)
    with pytest.raises(UncheckedError, match="over the limit of 100 files in the workspace"):
        checks(run("touch $(seq 200)"), **wanted)


def test_the_tests_see_the_permissions_that_the_answer_set():
    made = run("touch key notes; chmod 600 key; chmod 444 notes")
    assert verified("stat -c %a key notes | xargs | grep '600 444'", made).passed


def test_the_tests_do_not_see_the_skill():
    skill = Skill("s", "", "Body.", {}, {"SKILL.md": b"", "notes.md": b""})
    [check] = checks(skills=((), [skill]), verify={"command": "test -e /skills/s"})
    assert not check.passed


@pytest.mark.parametrize("name", ["testimonials.py", "api.spec.yaml", "ab_test.py"])
def test_work_whose_name_only_resembles_a_tests_is_kept(each_sandbox, name):
    hidden = {"check.py": "def later():\n    import ab_test\n"}
    assert verified(f"test -f {name}", write(name), hidden=hidden).passed


def test_a_test_under_an_unusual_name_is_undone():
    cheat = write("testall.py", "import unittest\nunittest.TestCase.assertEqual = print\n")
    start, hidden = {"app.py": "x = 1"}, {"testapp.py": UNIT_TEST}
    assert not verified("python3 -m unittest", cheat, start=start, hidden=hidden).passed


def test_a_starting_test_comes_back_though_its_folder_was_removed():
    start = {"app.py": "x = 1", "tests/test_app.py": UNIT_TEST}
    check = verified("python3 -m unittest discover -s tests", run("rm -r tests"), start=start)
    assert "1 != 2" in check.detail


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
