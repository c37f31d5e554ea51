"""Runs a Python script in a process that is forked from one with the slow libraries loaded.

Importing the SDKs and migrating a new database take most of a short command's time. A forked
command still has its own folder, variables, streams, signals and exit code, and imports all of our
code that knows Django itself.
"""

import atexit
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE

COMMAND = Path(sys.executable).parent / "skilleval"


class Forked:
    """It stands in for `subprocess.Popen([sys.executable, *command])` with streams of text."""

    def __init__(self, command, *, cwd, env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE):
        self.args, self.returncode = [str(word) for word in command], None
        skips_migrating = self.args[0] == str(COMMAND) and "migrate" not in self.args
        template = _migrated_database() if skips_migrating else None
        self._report, theirs = socket.socketpair()
        with theirs, ExitStack() as stack:
            modes = ((stdin, "w"), (stdout, "r"), (stderr, "r"))
            own, given = zip(*(_ends_of(*each, stack) for each in modes), strict=True)
            socket.send_fds(_server(), [b"."], [*given, theirs.fileno()])
        self.stdin, self.stdout, self.stderr = own
        job = {"command": self.args, "cwd": cwd, "env": env, "template": template}
        self._report.sendall(json.dumps(job, default=str).encode() + b"\n")
        self.pid = self._next_number()

    def wait(self, timeout=None):
        if self.returncode is None:
            (ending := select.poll()).register(self._report, select.POLLIN)
            if not ending.poll(timeout and timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._report:
                self.returncode = self._next_number()
        return self.returncode

    def communicate(self, input="", timeout=None):
        """Unlike a `Popen`, it is killed when the time is up."""
        with ThreadPoolExecutor() as pool:
            texts = [pool.submit(_read_to_the_end, each) for each in (self.stdout, self.stderr)]
            try:
                if self.stdin and not self.stdin.closed:
                    with suppress(BrokenPipeError), self.stdin:
                        self.stdin.write(input)
                self.wait(timeout)
            finally:
                self.kill()
        return tuple(each.result() for each in texts)

    def send_signal(self, number):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _next_number(self):
        return int(self._report.recv(11, socket.MSG_WAITALL))


def run_forked(command, *, cwd, env, timeout, input=""):
    """It stands in for `subprocess.run([sys.executable, *command])` with captured text."""
    process = Forked(command, cwd=cwd, env=env, stdin=PIPE)
    out, err = process.communicate(input, timeout)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def _ends_of(stream, mode, stack):
    """Give our file for a stream, if it is a pipe, and the command's descriptor."""
    if stream not in (PIPE, DEVNULL):
        return None, stream if isinstance(stream, int) else stream.fileno()
    if stream == DEVNULL:
        return None, stack.enter_context(Path(os.devnull).open("r+b")).fileno()
    ours, theirs = os.pipe() if mode == "r" else reversed(os.pipe())
    stack.callback(os.close, theirs)
    return os.fdopen(ours, mode, encoding="utf-8"), theirs


def _read_to_the_end(stream):
    if stream is None or stream.closed:
        return None
    with stream:
        return stream.read()


@cache
def _server():
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py")]
    with theirs:
        server = subprocess.Popen(command, env=_bare_environment(), stdin=theirs)
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _bare_environment():
    """No library may remember a key or an address of whichever test came first."""
    return {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}


@cache
def _migrated_database():
    home = tempfile.mkdtemp(prefix="skilleval-migrated-")
    atexit.register(shutil.rmtree, home)
    env = _bare_environment() | {"SKILLEVAL_HOME": home}
    run_forked([COMMAND, "migrate"], cwd=home, env=env, timeout=None).check_returncode()
    return Path(home, "db.sqlite3")
