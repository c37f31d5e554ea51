"""Commands make no user namespace, on a host or where a container makes /proc/sys read-only."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

from evals.workspace.bubblewrap import nesting
from tests.runners.scripted import python, result_of

# Each prints -1 if it is refused. A child that is made leaves at once.
NESTING = """
import ctypes, os, signal
libc, new_user = ctypes.CDLL(None), 0x10000000
clone3_arguments = (ctypes.c_uint64 * 8)(new_user, 0, 0, 0, signal.SIGCHLD)
for call in (({clone}, new_user | signal.SIGCHLD, 0, 0, 0, 0), (435, clone3_arguments, 64)):
    print(libc.syscall(*call) or os._exit(0))
print(libc.unshare(new_user))
"""


@pytest.fixture(params=[False, True], ids=["host", "container"])
def in_either_place(request, monkeypatch, needs_bubblewrap):
    if request.param:
        monkeypatch.setattr(nesting, "_is_proc_sys_read_only", lambda: True)


def test_a_command_makes_no_user_namespace(in_either_place):
    code = NESTING.format(clone=nesting._NUMBERS[platform.machine()].clone)
    assert result_of(python(code)).text == "Exit code 0\n-1\n-1\n-1\n"


def test_a_command_still_starts_threads_and_processes(in_either_place):
    code = "import os, threading; threading.Thread(target=os.system, args=['echo ran']).start()"
    assert result_of(python(code)).text == "Exit code 0\nran\n"


def test_the_sandbox_starts_where_proc_sys_is_read_only(needs_bubblewrap):
    container = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", "/proc/sys", "/proc/sys"]
    code = "from evals.workspace.opening import *; print(why_unavailable(Sandbox()))"
    output = subprocess.check_output(
        [*container, sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True
    )
    assert output == "\n"
