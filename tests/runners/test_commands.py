import time
import uuid

import psutil
import pytest

from evals.evidence import limits
from evals.formats.limits import MB
from evals.runners.allowlist import why_forbidden
from evals.workspace import limits as sandbox_limits
from tests.runners.scripted import ScriptedCaller, python, result_of, results, run
from tests.support.commands import wait_for

NEVER = "bash sh /bin/dash ./zsh BASH ksh93 curl curl.exe nc.openbsd ssh sudo su env xargs timeout"


@pytest.mark.parametrize("program", [*NEVER.split(), "bash -c", "", "--help"])
def test_some_programs_can_never_be_allowed(program):
    assert why_forbidden(program)
    assert result_of(run(program), allowed_commands=[program]).is_error


@pytest.mark.parametrize(
    "program", ["python3.12", "ruby", "bin/rails", "g++", "sha256sum", "rspec"]
)
def test_ordinary_programs_can_be_allowed(program):
    assert why_forbidden(program) == ""


def test_no_command_is_allowed_by_default():
    assert "No command is allowed" in result_of(python("pass"), allowed_commands=[]).text


@pytest.mark.parametrize("command", ["ls", "./python3", "A=b python3", "python3 -V && ls"])
def test_only_the_allowed_program_runs(command):
    assert result_of(run(command)).is_error


def test_there_is_no_shell(sandboxed):
    result = result_of(run("echo $HOME * `ls`"), allowed_commands=["echo"], sandboxed=sandboxed)
    assert result.text == "Exit code 0\n$HOME * `ls`\n"


def test_a_program_that_is_not_installed_is_named(sandboxed):
    result = result_of(run("absent"), allowed_commands=["absent"], sandboxed=sandboxed)
    assert "failed to execute absent" in result.text


def test_a_command_gets_no_keys(sandboxed, monkeypatch):
    monkeypatch.setenv("DUMMY_API_KEY", "tweet")
    text = result_of(python("import os; print(os.environ)"), sandboxed=sandboxed).text
    assert "PATH" in text
    assert "tweet" not in text


def test_a_slow_command_is_stopped_and_its_output_kept(sandboxed):
    code = "import time; print('begun', flush=True); time.sleep(20)"
    result = result_of(python(code), command_seconds=1.5, sandboxed=sandboxed)
    assert result.text == "Stopped at the limit of 1.5 seconds.\nbegun\n"


def test_nothing_outlives_its_command(sandboxed):
    mark, start = uuid.uuid4().hex, time.monotonic()
    code = f"import os, time\nif not os.fork(): time.sleep(20) # {mark}"
    assert result_of(python(code), sandboxed=sandboxed).text == "Exit code 0\n"
    assert time.monotonic() - start < 15
    wait_for(lambda: mark not in str([p.info for p in psutil.process_iter(["cmdline"])]), 5)


def test_output_is_bounded(sandboxed):
    text = result_of(python("for _ in range(9999): print('x' * 9999)"), sandboxed=sandboxed).text
    assert text.startswith("Stopped at the limit of 8 MB of output")
    assert len(text) < limits.OUTPUT_CHARACTERS + 200


def test_memory_is_capped_in_a_process_and_in_all_together(sandboxed, monkeypatch):
    monkeypatch.setattr(sandbox_limits, "MEMORY_BYTES", 100 * MB)
    several = """
import os, time
for _ in range(4):
    if not os.fork():
        held = b'x' * 40_000_000
        time.sleep(20)
        os._exit(0)
print('a child ended with status', os.wait()[1])
"""
    caller = ScriptedCaller([python("b'x' * 150_000_000"), python(several)])
    alone, together = results(caller.answer(sandboxed=sandboxed))
    assert "MemoryError" in alone.text
    # A container's limit is the kernel's, which kills one process.
    assert "100 MB of memory" in together.text or "status 9" in together.text


def test_processes_are_capped(sandboxed, monkeypatch):
    monkeypatch.setattr(sandbox_limits, "PROCESSES", 8)
    code = "import os, time\nfor _ in range(20):\n  if not os.fork(): break\ntime.sleep(20)"
    text = result_of(python(code), sandboxed=sandboxed).text
    # In a sandbox the kernel refuses the fork, unless our own watch is quicker.
    assert "8 processes" in text or (sandboxed and "BlockingIOError" in text)


def test_a_file_and_the_workspace_are_capped(sandboxed, monkeypatch):
    monkeypatch.setattr(sandbox_limits, "FILE_BYTES", MB)
    monkeypatch.setattr(sandbox_limits, "WORKSPACE_BYTES", 3 * MB)
    many = "import time\nfor n in 'abcde': open(n, 'w').write('x' * 900_000)\ntime.sleep(20)"
    caller = ScriptedCaller(python("open('a', 'w').write('x' * 2_000_000)"), python(many))
    answer = caller.answer(sandboxed=sandboxed)
    assert "File too large" in results(answer)[0].text
    assert "Stopped at the limit of 3 MB" in results(answer)[1].text
    assert answer.limit_met == "3 MB in the workspace"
