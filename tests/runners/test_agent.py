import errno
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from evals.formats.skills.skill import Skill
from evals.providers.errors import FatalError, ProviderError
from evals.providers.messages import Reply, ToolCall
from evals.runners.agent import tools
from evals.runners.arm import agent_prompt, on_demand_arm, readable_files
from tests.runners.scripted import ScriptedCaller, call, python, read, result_of, results, write


def skill(name, **files):
    return Skill(name, "", f"Body of {name}.", {}, {"SKILL.md": b"body", **files})


def test_the_answer_is_the_diff_and_the_final_message():
    caller = ScriptedCaller(read("a.py"), [write("a.py", "x = 2\n"), write("new/b.py", "y = 1\n")])
    answer = caller.answer({"a.py": b"x = 1\n"})
    assert (answer.text, answer.stop, answer.limit_met) == ("Done.", "finished", "")
    assert answer.diff == (
        "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
        "diff --git a/new/b.py b/new/b.py\nnew file mode 100644\n"
        "--- /dev/null\n+++ b/new/b.py\n@@ -0,0 +1 @@\n+y = 1\n"
    )
    assert [turn.role for turn in answer.transcript] == ["assistant", "user"] * 2 + ["assistant"]
    assert results(answer)[0].text == "x = 1\n"


def test_the_model_learns_which_files_exist_without_a_command():
    caller = ScriptedCaller([write("b.txt"), read(".")])
    answer = caller.answer({"lib/a.rb": b""}, allowed_commands=[])
    assert "lib/a.rb" in caller.requests[0]
    assert results(answer)[1].text == "b.txt\nlib/a.rb"


def test_the_arms_differ_only_by_the_skills_in_order():
    system = on_demand_arm(
        "m", agent_prompt(has_a_user=False), [skill("one", notes=b"n"), skill("two")], [], {}
    ).system
    assert on_demand_arm("m", agent_prompt(has_a_user=False), [], [], {}).system == agent_prompt(
        has_a_user=False
    )
    assert system.startswith(agent_prompt(has_a_user=False))
    assert system.index("Body of one") < system.index("/skills/one/") < system.index("Body of two")


def test_any_skill_name_gets_a_folder_of_its_own():
    paths = readable_files([skill(name, notes=b"n") for name in ("../a", "a", "..")])
    assert list(paths) == ["a/notes", "a.2/notes", "skill/notes"]


def test_a_skills_files_can_be_read_and_run_but_not_written(sandboxed):
    path = "/skills/one/tool"
    caller = ScriptedCaller(
        [write(path), read(path), call("run_command", command=f"python3 {path}")]
    )
    answer = caller.answer(skills=[skill("one", tool=b"print(7)")], sandboxed=sandboxed)
    texts = [result.text for result in results(answer)]
    assert texts == [f"{path} is read-only.", "print(7)", "Exit code 0\n7\n"]
    assert answer.diff == ""


@pytest.mark.parametrize(
    "mistake",
    [
        call("delete_file", path="a"),
        call("read_file"),
        call("write_file", path="a", content=3),
        *(
            ToolCall(id="1", name="read_file", arguments=text)
            for text in ("", "{", "[]", "[" * 100_000, '{"path": "\\ud800"}')
        ),
        *map(read, ["absent", "a\0b", "x" * 300, "x/" * 3000, "file/below"]),
        *map(write, ["", ".", "file/below", "file/far/below"]),
        *(call("run_command", command=text) for text in ("", "python3 'open", "python3 \0")),
    ],
)
def test_a_bad_call_is_an_error_result(mistake):
    assert result_of(mistake, files={"file": b""}).is_error


def test_the_turn_limit_cuts_off_and_keeps_the_work():
    caller = ScriptedCaller(*(write(f"{number}.txt") for number in range(5)))
    answer = caller.answer(max_turns=2)
    assert (answer.stop, answer.limit_met, len(caller.requests)) == ("cut-off", "2 turns", 2)
    assert "1.txt" in answer.diff


@pytest.mark.parametrize("stop", ["cut-off", "refused"])
def test_the_calls_of_an_unfinished_reply_are_not_run(stop):
    answer = ScriptedCaller(Reply(text="", stop=stop, usage=None, tool_calls=[write("a")])).answer()
    assert (answer.stop, answer.diff, bool(answer.limit_met)) == (stop, "", stop == "cut-off")


def test_tool_output_is_bounded_in_a_result_and_in_an_answer():
    answer = ScriptedCaller(*[read("big")] * 20).answer({"big": b"x" * 1_000_000})
    assert len(results(answer)[0].text) < tools.READ_CHARACTERS + 100
    assert "tool output" in answer.limit_met


def test_the_workspace_is_deleted_even_on_an_exception(homes):
    ScriptedCaller(write("a")).answer()
    with pytest.raises(KeyboardInterrupt):
        ScriptedCaller(write("a"), KeyboardInterrupt()).answer()
    assert [home.exists() for home in homes] == [False, False]


def test_without_git_nothing_is_asked(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    caller = ScriptedCaller()
    with pytest.raises(FatalError, match="git"):
        caller.answer()
    assert not caller.requests


def test_a_full_disk_is_not_the_agents_mistake(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    caller = ScriptedCaller(write("a"))
    with pytest.raises(ProviderError, match="No space"):
        caller.answer()
    assert not caller.stored


def test_answers_made_at_once_do_not_mix(sandboxed):
    def make(number):
        return ScriptedCaller(python(f"open('n{number}', 'w')")).answer(sandboxed=sandboxed).diff

    with ThreadPoolExecutor(12) as pool:
        diffs = list(pool.map(make, range(24)))
    assert diffs == [f"diff --git a/n{n} b/n{n}\nnew file mode 100644\n" for n in range(24)]
