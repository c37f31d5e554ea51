import pytest

from evals.runners.agent.tools import Toolkit
from tests.runners.scripted import ScriptedCaller, python, read, results, run, write

START = {"gone.txt": b"old\n", "folder/inner.txt": b"inner\n", "swap": b"a file\n"}
EVERY_KIND_OF_CHANGE = """
import os, shutil, time
print(time.time(), os.getcwd(), '\\0')
os.remove('gone.txt'); os.remove('swap'); shutil.rmtree('folder')
os.makedirs('swap/empty'); os.symlink('swap', 'folder')
open('swap/inner.txt', 'w').write('moved')
open(b'odd\\xff\\n', 'wb').write(b'\\0\\xff')
open('tool', 'w').write('#!'); os.chmod('tool', 0o755)
"""
LOOK = """
import os
print(os.readlink('folder'), os.listdir('swap/empty'), os.access('tool', os.X_OK))
print(open(b'odd\\xff\\n', 'rb').read(), os.path.exists('gone.txt'), open('a').read())
print(open('swap/inner.txt').read())
"""


@pytest.fixture
def forbid_tools(monkeypatch):
    return lambda: monkeypatch.delattr(Toolkit, "use")


def test_a_replay_runs_nothing_and_asks_and_answers_the_same(sandboxed, forbid_tools, homes):
    turns = python(EVERY_KIND_OF_CHANGE), write("a"), read(".")
    first = ScriptedCaller(*turns)
    answer = first.answer(START, sandboxed=sandboxed)
    forbid_tools()
    second = ScriptedCaller(*turns, stored=first.stored)
    assert second.answer(START, sandboxed=sandboxed) == answer
    assert second.requests == first.requests
    assert results(answer)[0].text.startswith("Exit code 0")
    assert homes[0].name not in first.requests[-1]
    assert sum(map(len, first.stored.values())) < 10_000


def test_a_resumed_answer_carries_on_in_the_restored_workspace(sandboxed):
    turns = python(EVERY_KIND_OF_CHANGE), write("a")
    killed = ScriptedCaller(*turns, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        killed.answer(START, sandboxed=sandboxed)
    answer = ScriptedCaller(*turns, python(LOOK), stored=killed.stored).answer(
        START, sandboxed=sandboxed
    )
    seen = "Exit code 0\nswap [] True\nb'\\x00\\xff' False written\n\nmoved\n"
    assert results(answer)[-1].text == seen


def test_the_agents_commits_survive_a_resume(needs_bubblewrap):
    turns = write("a"), [run("git add a"), run("git commit -m Mine")]
    first = ScriptedCaller(*turns)
    first.answer(START, allowed_commands=["git"])
    second = ScriptedCaller(
        *turns, [run("git log --format=%s"), run("git status -s")], stored=first.stored
    )
    answer = second.answer(START, allowed_commands=["git"])
    assert [r.text for r in results(answer)[-2:]] == ["Exit code 0\nMine\nStart\n", "Exit code 0\n"]
    assert "+written" in answer.diff


def test_a_replay_runs_out_of_time_at_the_same_turn(sandboxed, forbid_tools):
    turns = [python("import time; time.sleep(0.3)")] * 9
    first = ScriptedCaller(*turns)
    answer = first.answer(max_seconds=0.8, sandboxed=sandboxed)
    forbid_tools()
    assert (
        ScriptedCaller(*turns, stored=first.stored).answer(max_seconds=0.8, sandboxed=sandboxed)
        == answer
    )
    assert (answer.stop, answer.limit_met) == ("cut-off", "0.8 seconds")


@pytest.mark.parametrize(
    "made",
    ["open('a', 'w').write('x' * 3_000_000)", "os.mkfifo('a')", "os.open('a', os.O_CREAT, 0o600)"],
)
def test_what_cannot_be_stored_whole_is_made_again_when_an_answer_is_resumed(sandboxed, made):
    turns = write("first"), python(f"import os; {made}"), write("later")
    look = python("import os; print(os.stat('a')[0], os.stat('a').st_size, sorted(os.listdir()))")
    killed = ScriptedCaller(*turns, look)
    expected = results(killed.answer(sandboxed=sandboxed))
    assert len(killed.stored) == 1
    resumed = ScriptedCaller(*turns, look, stored=killed.stored).answer(sandboxed=sandboxed)
    assert results(resumed) == expected and expected[-1].text.startswith("Exit code 0")


def test_a_file_that_is_put_back_is_as_it_was_after_a_replay(forbid_tools):
    turns = write("gone.txt"), write("gone.txt", "old\n")
    first = ScriptedCaller(*turns)
    first.answer(START)
    forbid_tools()
    assert ScriptedCaller(*turns, stored=first.stored).answer(START).diff == ""
