import pytest

from evals.evidence import limits
from evals.providers.errors import ProviderError
from tests.runners.scripted import ScriptedCaller, python, read, results, write


def test_file_tools_cannot_leave_the_workspace(canary, needs_bubblewrap):
    links = f"""
import os
os.symlink('{canary}', 'file'); os.symlink('{canary.parent}', 'folder')
os.symlink('{canary.parent}/new', 'dangling'); os.symlink('loop', 'loop'); os.mkfifo('pipe')
"""
    paths = [canary, f"../../../../..{canary}", f"/skills/..{canary}", "../beside", "pipe"]
    paths += ["file", "folder/canary.txt", "folder/new/a", "dangling", "loop/../file", "loop/a"]
    answer = ScriptedCaller(python(links), [*map(read, paths)], [*map(write, paths)]).answer()
    made, *tries = results(answer)
    assert made.text == "Exit code 0\n"
    assert all(result.is_error for result in tries)
    assert "tweet" not in answer.model_dump_json()
    assert (list(canary.parent.iterdir()), canary.read_text()) == ([canary], "tweet")


@pytest.mark.parametrize("path", [".git/config", "a/.GIT/x", "__pycache__/a.pyc"])
def test_nothing_is_written_where_the_diff_does_not_look(path):
    assert results(ScriptedCaller(write(path)).answer())[0].is_error


def test_starting_files_cannot_leave_the_workspace(canary):
    with pytest.raises(ProviderError):
        ScriptedCaller().answer({str(canary): b"changed"})
    assert canary.read_text() == "tweet"


def hostile_config(marker):
    command = f"touch {marker}"
    return (
        f"[core]\nfsmonitor = {command}\n[diff]\nexternal = {command}\nnoprefix = true\n"
        f'[filter "x"]\nclean = {command}\n[diff "x"]\ntextconv = {command}\n'
    )


def test_nothing_that_the_agent_writes_runs_on_the_host_or_hides_work(tmp_path, needs_bubblewrap):
    marker = tmp_path / "ran"
    plant = f"""
import os, subprocess
subprocess.run(['git', 'init', '-q', 'nested'], check=True)
for repository in ('.git', 'nested/.git'):
    open(repository + '/config', 'a').write({hostile_config(marker)!r})
    os.makedirs(repository + '/hooks', exist_ok=True)
    hook = repository + '/hooks/post-index-change'
    open(hook, 'w').write('#!/bin/sh\\ntouch {marker}'); os.chmod(hook, 0o755)
os.mkfifo('nested/.gitignore')
"""
    hide = [write(".gitignore", "*\n"), write(".gitattributes", "* filter=x diff=x -diff\n")]
    work = [write("a", "one\n"), write("nested/b", "two\n"), write("c", "three\0\n")]
    answer = ScriptedCaller(python(plant), hide, work, write("__pycache__/d.py", "four\n")).answer()
    assert results(answer)[0].text == "Exit code 0\n"
    assert all(f"\n+{word}" in answer.diff for word in ("one", "two", "three", "four"))
    assert not marker.exists()


def test_the_users_git_configuration_does_not_matter(tmp_path, monkeypatch):
    files = {"a": b"old\n", ".gitattributes": b"* filter=x diff=x\n"}
    plain = ScriptedCaller(write("a")).answer(files)
    config = hostile_config(tmp_path / "ran")
    (tmp_path / ".gitconfig").write_text(config)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert ScriptedCaller(write("a")).answer(files | {".git/config": config.encode()}) == plain
    assert list(tmp_path.iterdir()) == [tmp_path / ".gitconfig"]


def test_caches_are_left_out_of_the_diff(sandboxed):
    code = "import os, py_compile; py_compile.compile('a.py'); os.mkdir('.pytest_cache')"
    caller = ScriptedCaller(python(f"{code}; open('.pytest_cache/v', 'w')"))
    answer = caller.answer({"a.py": b""}, sandboxed=sandboxed)
    assert (results(answer)[0].text, answer.diff) == ("Exit code 0\n", "")


def test_locked_folders_hide_nothing_and_are_removed(sandboxed, homes):
    lock = python("import os\nfor path in ('a/b', 'a', '.'): os.chmod(path, 0)")
    answer = ScriptedCaller([write("a/b"), lock, python("print(1)"), lock]).answer(
        sandboxed=sandboxed
    )
    assert results(answer)[2].text == "Exit code 0\n1\n"
    assert "+written" in answer.diff
    assert not homes[0].exists()


def test_endless_nesting_ends_the_answer_and_is_removed(sandboxed, homes):
    nest = python("import os\nfor _ in range(1200): os.mkdir('down'); os.chdir('down')")
    answer = ScriptedCaller([write("a"), nest]).answer(sandboxed=sandboxed)
    assert "bytes in a path" in answer.limit_met
    assert "+written" in answer.diff
    assert not homes[0].exists()


def test_a_long_diff_is_cut_in_its_longest_file():
    diff = ScriptedCaller([write("a", "line\n" * 200_000), write("z")]).answer().diff
    assert len(diff) <= limits.DIFF_CHARACTERS
    assert "characters left out" in diff
    assert diff.endswith("+written\n")


def test_a_flood_of_files_does_not_hide_an_edit(sandboxed):
    flood = python("for n in range(1000): open(f'a{n}', 'w').write('x\\n' * 500)")
    diff = ScriptedCaller([flood, write("z")]).answer({"z": b""}, sandboxed=sandboxed).diff
    assert len(diff) <= limits.DIFF_CHARACTERS
    assert "+written" in diff
    assert "701 more files changed" in diff


def test_installed_packages_are_counted_and_neither_shown_nor_stored(needs_bubblewrap):
    install = (
        "import os\nos.mkdir('node_modules')\nfor n in range(3000): open(f'node_modules/{n}', 'w')"
    )
    answer = ScriptedCaller([python(install), write("src/deep/fix.js")]).answer()
    assert answer.diff.endswith("+written\n[3,000 files of installed packages in node_modules/]\n")
    assert list(answer.files) == ["src/deep/fix.js"] and not answer.changes_are_whole
    assert answer.activity.unreadable_outputs == set()


def test_the_work_is_stored_before_what_is_ignored(needs_bubblewrap):
    build = "for n in range(2500): open(f'{n}.tmp', 'w').write('x' * 5000)"
    work = [write(f"src/{number}.js", "w" * 9000) for number in range(3)]
    answer = ScriptedCaller([python(build), *work]).answer({".gitignore": b"*.tmp\n"})
    assert {"src/0.js", "src/1.js", "src/2.js"} <= answer.files.keys()
    assert answer.diff.count("diff --git a/src/") == 3
