"""`eval from-git`: which commits become tasks, and what the writer of their requests may say."""

import json
import re
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml

from evals.kinds.generation.from_git.commits import MOST_FILES, PassedOver, commits_of
from evals.kinds.generation.from_git.wording import Wording
from judges.questions import UnusableReplyError
from tests.support.commands import wait_for
from tests.support.history import TEST_COMMAND, feature, requesting, writing_and_solving
from tests.support.library import Repository
from tests.support.listener import Listener
from tests.support.models import MODELS

WRITER = ("--model", MODELS["model"])


@pytest.fixture
def app(project, provider, needs_bubblewrap):
    provider.respond = writing_and_solving
    app = Repository(project.folder)
    app.commit({"app/__init__.py": "", ".gitignore": ".skilleval/\n"}, "Begin")
    return app


def from_git(project, *more, command=TEST_COMMAND):
    result = project.run("eval", "from-git", ".", "--test-command", command, *WRITER, *more)
    result.said = " ".join(f"{result.stdout} {result.stderr}".split())
    return result


def tasks_of(project, name="from-git"):
    return yaml.safe_load((project.folder / "evals" / name / "tasks.yaml").read_text())["tasks"]


def subjects(project):
    return [task["id"].partition("-")[2] for task in tasks_of(project)]


def test_the_suite_is_an_ordinary_one_whose_tests_the_project_does_not_find(app, project):
    app.commit(feature("one"), "Add one")
    from_git(project)
    result = project.run("validate", "evals/from-git", "--solutions")
    assert (result.returncode, "unreviewed" in result.stdout) == (0, True)
    assert not list((project.folder / "evals").rglob("*.py"))


def test_only_a_commit_whose_tests_tell_is_kept_and_no_model_is_asked_for_that(
    app, project, provider
):
    app.commit(feature("kept"), "Add kept")
    app.commit({"app/other.py": "x = 1\n", "tests/test_idle.py": "pass\n"}, "Add idle")
    app.commit(feature("broken") | {"tests/test_broken.py": "assert False\n"}, "Add broken")
    app.commit(feature("needy") | {"tests/test_needy.py": "import no_such_library\n"}, "Add needy")
    said = from_git(project).said
    assert (subjects(project), len(provider.requests)) == (["add-kept"], 1)
    assert "Proved 1 of 5 commits" in said
    reasons = (PassedOver.PASSES_BEFORE, PassedOver.FAILS_AFTER, PassedOver.NOT_TRIED)
    assert all(f"1 {each}" in said for each in (*reasons, PassedOver.NO_PARENT))


def test_tests_that_pass_only_once_are_passed_over(app, project):
    app.commit(feature("lucky"), "Add lucky")
    with Listener() as counter:
        counter.respond = lambda _: (200, len(counter.requests) <= 1, {})
        reply = f"u.urlopen('http://{counter.host}/').read()"
        ask = f"import urllib.request as u; assert {reply} == b'true'"
        command = f'{TEST_COMMAND}; no_proxy= NO_PROXY= python3 -c "{ask}"'
        result = from_git(project, "--allow-host", counter.host, command=command)
    assert (result.returncode, f"1 {PassedOver.FLAKY}" in result.said) == (2, True)


def test_a_second_walk_adds_only_new_commits_and_keeps_what_people_did(app, project, provider):
    for name in ("one", "two"):
        app.commit(feature(name), f"Add {name}")
    from_git(project)
    file = project.folder / "evals/from-git/tasks.yaml"
    mine = "# Mine.\n" + yaml.safe_dump({"tasks": [tasks_of(project)[0] | {"prompt": "Reworded."}]})
    file.write_text(mine)
    app.commit(feature("three"), "Add three")
    provider.requests.clear()
    assert "2 added before" in from_git(project).said
    assert file.read_text().replace("unreviewed: true\n", "").startswith(mine)
    assert (subjects(project), len(provider.requests)) == (["add-two", "add-three"], 1)
    assert len(tasks_of(project)[1]["verify"]["files"]) == 1
    assert from_git(project).returncode == 0


def test_a_stopped_walk_tries_nothing_twice(app, project):
    for name in ("slow", "quick"):
        app.commit(feature(name), f"Add {name}")
    command = f"case {{tests}} in *slow*) sleep 1;; esac; {TEST_COMMAND}"
    with (project.folder.parent / f"{project.folder.name}.log").open("w+") as log:
        asked = ("eval", "from-git", ".", "--test-command", command, *WRITER)
        process = project.start(*asked, stderr=log)
        wait_for(lambda: "add-quick: proven" in Path(log.name).read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    project.run("prune", "--yes")
    said = from_git(project, command=command).said
    assert subjects(project) == ["add-quick", "add-slow"]
    assert not re.search(r"Setting up task \w+-add-quick", said)


def test_a_request_that_copies_the_solution_is_asked_for_again(app, project, provider):
    app.commit(feature("one"), "Add one")
    copying = json.dumps({"request": 'Add one, with `return value*1 + len("one")`.'})
    provider.respond = lambda seen: copying if len(provider.requests) == 1 else requesting(seen)
    from_git(project)
    assert [task["prompt"] for task in tasks_of(project)] == ["Add one. It needs: one."]


def test_each_kind_of_unfit_commit_has_its_reason(tmp_path):
    app = Repository(tmp_path)
    app.commit(feature("old"), "NO_PARENT")
    app.git("switch", "--create", "side")
    app.commit({"app/side.py": "x = 1\n"}, "NO_TESTS")
    app.git("switch", "main")
    app.commit({"tests/test_more.py": "pass\n", "README.md": "Hi"}, "NO_SOURCE")
    app.git("merge", "side", "--message=MERGE")
    app.commit(feature("many") | {f"app/{n}.py": "" for n in range(MOST_FILES)}, "TOO_LARGE")
    app.commit(feature("long") | {"app/data.py": "x = 1\n" * 10_000}, "TOO_LARGE")
    app.commit({"web/a.js": "1", "web/a.test.js": "2"}, "ELSEWHERE")
    (tmp_path / "tests/link").symlink_to("test_old.py")
    app.commit(feature("linked"), "UNFIT_FILES")
    found = {c.message: c.why_unfit(["app"]).name for c in commits_of(tmp_path, "", "evals/x")}
    assert (len(found), list(found)) == (7, list(found.values()))


def test_a_renamed_module_is_a_small_solution_whose_new_name_must_be_given(app, project):
    app.commit(feature("one") | {"app/one.py": feature("one")["app/one.py"] + "# Notes.\n" * 9000})
    start = app.git("rev-parse", "HEAD")
    app.git("mv", "app/one.py", "app/first.py")
    app.commit({"tests/test_one.py": "from app.first import one\n"}, "Rename one")
    from_git(project, "--since", start)
    assert [task["prompt"] for task in tasks_of(project)] == ["Rename one. It needs: first."]


def test_a_shallow_clone_is_named_and_gives_what_it_has(app, project):
    for name in ("one", "two"):
        app.commit(feature(name), f"Add {name}")
    app.git("clone", "--depth=2", app.folder.as_uri(), "clone")
    result = project.run("eval", "from-git", "clone", "--test-command", TEST_COMMAND, *WRITER)
    assert ("--unshallow" in result.stderr, subjects(project)) == (True, ["add-two"])


SOLUTION = """\
--- a/cart.js
+++ b/cart.js
 class Cart {
+  // Sums the prices (with tax).
+  totalOf(items, taxRate) {
+    const sum = items.reduce((all, item) => all + item.price, 0);
+    if (taxRate < 0) throw new Error('The rate of tax must not be below zero, or above one');
+    return sum * (1 + taxRate);
+  }
"""
TESTS = (
    "+throws(() => cart.totalOf(items, -1), 'The rate of tax must not be below zero, or above one')"
)


@pytest.mark.parametrize(
    ("request_text", "fault"),
    [
        ("Add `totalOf(items, taxRate)`. It sums the prices (with tax).", ""),
        ("Add totalOf. Throw 'The rate of tax must not be below zero, or above one'.", ""),
        ("Add a total.", "does not name totalOf"),
        ("Add totalOf, as items.reduce((all,item)=>all+item.price,0).", "copies"),
        ("Add totalOf:\n```\nreturn sum*(1+taxRate)\n```", "copies"),
    ],
)
def test_a_request_gives_the_names_and_none_of_the_code(request_text, fault):
    wording = Wording.of(SOLUTION, TESTS, existed=lambda word: word == "items")
    with pytest.raises(UnusableReplyError, match=fault) if fault else nullcontext():
        wording.check(request_text)
