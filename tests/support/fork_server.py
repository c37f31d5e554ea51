"""This script loads the slow libraries once, and then forks a process for each command.

Its standard input is a socket. Each message brings four descriptors: a command's three streams, and
a socket on which the job is read, and then the process's id and its exit code are written.
"""

import gc
import json
import os
import runpy
import socket
import sqlite3
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_LIBRARIES = """
    anthropic openai openai.resources google.genai scipy.special genai_prices.data markdown_it
    django.db.migrations.executor django.contrib.auth.hashers django.core.management
    django.template.loader filelock psutil regex rich.console typer wcmatch.glob yaml
    waitress whitenoise.base rich.live rich.markdown rich.table
    evals.formats.validate evals.kinds.comparison.plan evals.kinds.generation.plan
    evals.kinds.triggers.plan evals.reports.schema
"""


def _wait_for_job():
    """Only the process that is to run a command returns from this."""
    with socket.socket(fileno=os.dup(0)) as orders:
        while descriptors := socket.recv_fds(orders, 1, 4)[1]:
            if not os.fork():
                break
            for descriptor in descriptors:
                os.close(descriptor)
            _bury_the_ended()
        else:
            _bury_the_ended()
            os._exit(0)
    *streams, reporting = descriptors
    with socket.socket(fileno=reporting) as report, report.makefile("rb") as given:
        job = json.loads(given.readline())
        if process_id := os.fork():
            _report_on(process_id, streams, report)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember what kind of file they were opened on.
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    return job


def _bury_the_ended():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _report_on(process_id, streams, report):
    try:
        for stream in streams:
            os.close(stream)
        report.sendall(b"%11d" % process_id)
        report.sendall(b"%11d" % os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]))
    finally:
        os._exit(0)


def _run_job(command, cwd, env, template):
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
