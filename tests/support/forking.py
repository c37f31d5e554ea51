"""Runs a Python script in a process that is forked from one with the slow libraries loaded.

Importing the SDKs and migrating a new database take most of a short command's time. A forked
command still has its own folder, variables, streams and exit code, and imports all of our code
that knows Django itself. Run as a script, this file is the process that forks.
"""

import atexit
import gc
import json
import os
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector

COMMAND = Path(sys.executable).parent / "skilleval"
_LIBRARIES = """
    anthropic openai openai.resources google.genai scipy.special genai_prices.data markdown_it
    django.db.migrations.executor django.contrib.auth.hashers django.core.management
    django.template.loader filelock psutil regex rich.console typer wcmatch.glob yaml
    evals.formats.validate evals.kinds.comparison.plan evals.reports.schema
"""
_servers = threading.local()


def run_forked(command, *, cwd, env, timeout, input=""):
    """It stands in for `subprocess.run([sys.executable, *command])` with captured text."""
    if not hasattr(_servers, "own"):
        _servers.own = _start_server()
    server, command = _servers.own, [str(word) for word in command]
    with tempfile.TemporaryDirectory(prefix="skilleval-streams-") as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(input, "utf-8")
        job = {"command": command, "cwd": cwd, "env": env, "streams": streams}
        skips_migrating = command[0] == str(COMMAND) and "migrate" not in command
        job["template"] = _migrated_database() if skips_migrating else None
        server.stdin.write(json.dumps(job, default=str).encode() + b"\n")
        process_id, has_ended = int(server.stdout.readline()), False
        try:
            with DefaultSelector() as selector:
                selector.register(server.stdout, EVENT_READ)
                has_ended = selector.select(timeout)
        finally:
            if not has_ended:
                os.kill(process_id, signal.SIGKILL)
            exit_code = int(server.stdout.readline())
        out, err = (stream.read_text("utf-8") for stream in streams[1:])
    if not has_ended:
        raise subprocess.TimeoutExpired(command, timeout, out, err)
    return subprocess.CompletedProcess(command, exit_code, out, err)


def _start_server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    server = subprocess.Popen([sys.executable, "-P", __file__], env=_bare_environment(), **pipes)
    atexit.register(server.communicate)
    return server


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


def _wait_for_job():
    """Only a forked child returns from this."""
    for line in sys.stdin.buffer:
        if not (process_id := os.fork()):
            return json.loads(line)
        os.write(1, b"%d\n" % process_id)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]))
    os._exit(0)


def _run_job(command, cwd, env, streams, template):
    for number, path in enumerate(streams):
        with Path(path).open("ab" if number else "rb") as stream:
            os.dup2(stream.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    if template:
        _copy_into_new_databases(template)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def _copy_into_new_databases(template):
    """The command still decides whether there is to be a database, and where."""
    connect = sqlite3.connect

    def connect_to_copy(database, *arguments, **options):
        is_new = Path(database).name == "db.sqlite3" and not Path(database).exists()
        connection = connect(database, *arguments, **options)
        if is_new:
            source = connect(template)
            source.backup(connection)
            source.close()
        return connection

    sqlite3.dbapi2.connect = connect_to_copy


if __name__ == "__main__":
    gc.disable()
    for library in _LIBRARIES.split():
        import_module(library)
    gc.freeze()
    gc.enable()
    _run_job(**_wait_for_job())
