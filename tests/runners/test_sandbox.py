import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psutil
import pytest

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace import limits
from evals.workspace.bubblewrap import workspace as bubblewrap
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox
from tests.runners.scripted import ScriptedCaller, python, result_of, run
from tests.support.commands import program, wait_for
from tests.support.listener import Listener


@pytest.fixture
def path_without_bubblewrap(tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(program("git"))
    (tmp_path / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path))
    bubblewrap._probe.cache_clear()
    yield tmp_path
    bubblewrap._probe.cache_clear()


def test_only_the_sandbox_hides_a_host_file(sandboxed):
    # Readable by anyone, so that it is not mere permissions that hide it.
    with tempfile.NamedTemporaryFile("w") as canary:
        print("tweet", file=canary, flush=True)
        Path(canary.name).chmod(0o644)
        text = result_of(python(f"print(open('{canary.name}').read())"), sandboxed=sandboxed).text
    assert ("FileNotFoundError" if sandboxed else "tweet") in text


def test_only_the_sandbox_cuts_the_network(sandboxed):
    with Listener() as listener:
        code = f"import urllib.request as r; r.urlopen('http://{listener.host}/', timeout=5)"
        result_of(python(code), sandboxed=sandboxed)
    assert len(listener.requests) == (0 if sandboxed else 1)


def test_only_the_workspace_and_scratch_folders_are_writable(needs_bubblewrap):
    code = """
import os
folders = '/ /usr /bin /etc /dev /proc /skills /workspace /tmp /dev/shm'.split()
print(*(f for f in folders if os.path.exists(f) and not os.statvfs(f).f_flag & os.ST_RDONLY))
"""
    assert result_of(python(code)).text == "Exit code 0\n/workspace /tmp /dev/shm\n"


def test_a_command_can_write_nowhere_else(each_sandbox):
    code = "import os, sys; print([f for f in sys.argv[1:] if os.access(f, os.W_OK)])"
    command = f"python3 -c '{code}' / /usr /etc /dev /root /skills /workspace"
    assert result_of(run(command)).text == "Exit code 0\n['/workspace']\n"


def test_a_folder_for_projects_under_usr_is_empty(needs_bubblewrap, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_HIDDEN", ["/usr/share", "/usr/absent"])
    assert result_of(python("import os; print(os.listdir('/usr/share'))")).text.endswith("\n[]\n")


def test_commands_run_where_proc_cannot_be_mounted(needs_bubblewrap, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_probe", lambda: bubblewrap._Probe(can_mount_proc=False))
    assert result_of(python("import os; print(os.path.exists('/proc'))")).text.endswith("False\n")


def test_scratch_folders_are_capped(each_sandbox, monkeypatch):
    monkeypatch.setattr(limits, "SCRATCH_BYTES", MB)
    assert "No space" in result_of(python("open('/tmp/a', 'w').write('x' * 2_000_000)")).text


def test_a_command_is_never_root_and_sees_no_other_process(each_sandbox):
    code = "import glob, os; print(os.getuid() > 0, len(glob.glob('/proc/[0-9]*')) <= 3)"
    assert result_of(python(code)).text == "Exit code 0\nTrue True\n"


def test_a_command_has_no_capability_and_can_gain_none(each_sandbox):
    status = result_of(python("print(open('/proc/self/status').read())")).text
    assert f"CapEff:\t{'0' * 16}" in status and "NoNewPrivs:\t1" in status


def test_a_command_dies_with_a_killed_worker(needs_bubblewrap, tmp_path):
    mark = uuid.uuid4().hex
    script = tmp_path / "worker.py"
    script.write_text(
        "from tests.runners.scripted import *\n"
        f"result_of(python('import time; time.sleep(30) # {mark}'))"
    )

    def running():
        return [p for p in psutil.process_iter(["cmdline"]) if mark in str(p.info["cmdline"])]

    command = [sys.executable, "-c", f"exec(open('{script}').read())"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as worker:
        wait_for(lambda: any(p.info["cmdline"][0] == "python3" for p in running()), 30)
        words = psutil.Process(worker.pid).children()[0].cmdline()
        worker.kill()
    wait_for(lambda: not running(), 10)
    shutil.rmtree(Path(words[words.index("--bind") + 1]).parent)


def test_a_sandbox_that_fails_to_start_is_never_scored(needs_bubblewrap, monkeypatch):
    options = bubblewrap._options
    monkeypatch.setattr(
        bubblewrap, "_options", lambda *a: [*options(*a), "--bind", "/absent", "/a"]
    )
    with pytest.raises(ProviderError, match="sandbox failed"):
        ScriptedCaller(python("pass")).answer()


def test_without_bubblewrap_commands_run_only_after_opting_out(path_without_bubblewrap):
    assert "apt-get install bubblewrap" in why_unavailable(Sandbox())
    assert "no sandbox" in result_of(python("print(1)")).text
    assert result_of(python("print(1)"), sandboxed=False).text == "Exit code 0\n1\n"


def test_a_bubblewrap_that_does_not_work_is_unavailable(path_without_bubblewrap):
    (path_without_bubblewrap / "bwrap").symlink_to("/usr/bin/false")
    assert "user namespaces" in why_unavailable(Sandbox())
