import pytest

from evals.runners.agent import limits, tools
from tests.runners.scripted import ScriptedCaller, python, read, results, run, write

START = {"gone.txt": b"old\n", "folder/inner.txt": b"inner\n", "swap": b"a file\n"}
EVERY_KIND_OF_CHANGE = """
import os, shutil, time
print(time.time(), os.getcwd(), '\\0')
os.remove('gone.txt'); os.remove('swap'); shutil.rmtree('folder')
os.makedirs('swap/empty'); os.symlink('swap', 'folder'); os.mkfifo('pipe')
open('swap/inner.txt', 'w').write('moved')
open(b'odd\\xff\\n', 'wb').write(b'\\0\\xff')
open('tool', 'w').write('#!'); os.chmod('tool', 0o755)
open('large', 'w').write('x' * 3_000_000)
"""
LOOK = """
import os
print(os.readlink('folder'), os.listdir('swap/empty'), os.access('tool', os.X_OK))
print(open(b'odd\\xff\\n', 'rb').read(), os.path.exists('gone.txt'), open('a').read())
print(open('swap/inner.txt').read())
"""


@pytest.fixture
def forbid_tools(monkeypatch):
    return lambda: monkeypatch.delattr(tools, "carry_out")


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


def test_what_is_kept_of_a_turn_is_bounded_and_favours_small_files(sandboxed):
    caller = ScriptedCaller(
        [python("for n in range(9): open(f'a{n}', 'w').write('x' * 10**6)"), write("z")]
    )
    assert "+written" in caller.answer(sandboxed=sandboxed).diff
    assert sum(map(len, caller.stored.values())) < limits.KEPT_BYTES * 1.5
