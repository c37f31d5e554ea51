"""Code that ends a test as it is imported has passed nothing."""

import pytest

from tests.runners.scripted import write
from tests.runners.test_checks import verified
from tests.support.commands import node

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")

WRONG = "import os, sys\nx = 1\ndef main(): return 0\n"
CHECK = "import app\nassert app.x == 2\n"
STOPPED = "exited as it was imported"


def python_result(ending, command="python3 check.py", check=CHECK):
    return verified(command, write("app.py", WRONG + ending), hidden={"check.py": check})


@pytest.mark.parametrize("ending", ["sys.exit(main())", "raise SystemExit", "os._exit(0)"])
def test_an_exit_from_pythons_import_fails(each_sandbox, ending):
    check = python_result(ending)
    assert not check.passed and f"app.py {STOPPED}" in check.detail


@pytest.mark.parametrize(
    "command",
    [
        "PYTHONPATH=. python check.py",
        "python3 -m unittest check",
        "python3 -c 'import app'",
        "timeout 60 python3 check.py",
    ],
)
def test_it_fails_however_python_is_started(command):
    assert STOPPED in python_result("sys.exit(main())", command).detail


@pytest.mark.parametrize(
    ("command", "check"),
    [
        ("python3 app.py", ""),
        ("python3 check.py", "try: import app\nexcept SystemExit as end: assert end.code == 0"),
    ],
)
def test_an_exit_that_a_python_test_expects_passes(command, check):
    assert python_result("sys.exit(main())", command, check).passed


def test_the_answers_own_program_may_exit_in_a_module_that_it_imports():
    turns = [write("app.py", WRONG + "sys.exit(main())"), write("cli.py", "import app")]
    assert verified("python3 cli.py", turns).passed


@pytest.mark.parametrize(
    ("name", "code", "check"),
    [
        ("app.js", "process.exit(0)", "require('./app.js')"),
        ("app.mjs", "process.exit()", "import('./app.mjs')"),
        ("app.mjs", "process.exit(await 0)", "import('./app.mjs')"),
        ("app.js", "Promise.resolve(0).then((code) => process.exit(code))", "require('./app')"),
    ],
)
def test_an_exit_from_nodes_import_fails(name, code, check):
    hidden = {"check.js": f"{check}; setTimeout(() => process.exit(1), 5000)"}
    found = verified(f"{node()} check.js", write(name, code), hidden=hidden)
    assert not found.passed and f"{name} {STOPPED}" in found.detail


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("app.js", "process.exit(0)"),
        ("check.js", "exports.x = 2"),
        ("--test check.js", "exports.x = 2"),
    ],
)
def test_an_exit_that_a_node_test_makes_or_expects_passes(arguments, code):
    hidden = {"check.js": "process.exit(require('./app').x - 2)"}
    assert verified(f"{node()} {arguments}", write("app.js", code), hidden=hidden).passed
