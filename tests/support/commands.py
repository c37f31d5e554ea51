"""The real `skilleval` command, as a process in a user's folder."""

import json
import os
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from evals.clients.table import CLIENTS
from tests.support.forking import COMMAND, Forked
from tests.support.planted import write_skill

PATIENCE_SECONDS = 120
# A server that is asked more often whether its work is done spends much of its time answering.
PAUSE_FOR_A_SERVER = 0.25


class Project:
    def __init__(self, folder, command=COMMAND, may_fork=False):
        self.folder = folder
        self.command = command
        self.may_fork = may_fork
        self.env = {}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def skill(self, folder="greeter", **content):
        write_skill(self.folder / folder, **content)
        return folder

    def start(self, *arguments, **streams):
        # Python reads its own variables only when it starts.
        is_plain = not any(name.startswith("PYTHON") for name in self.env)
        if not (self.may_fork and is_plain and self.command == COMMAND):
            return self.start_anew(*arguments, **streams)
        return self._start_with(Forked, arguments, streams)

    def start_anew(self, *arguments, **streams):
        """It is never forked, so it imports and migrates as a user's command does."""
        return self._start_with(partial(subprocess.Popen, encoding="utf-8"), arguments, streams)

    def _start_with(self, kind, arguments, streams):
        usual = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [self.command, *map(str, arguments)]
        process = kind(command, cwd=self.folder, env=os.environ | self.env, **usual | streams)
        self._started.append(process)
        return process

    def run(self, *arguments, patience=PATIENCE_SECONDS, **streams):
        process = self.start(*arguments, **streams)
        out, err = process.communicate(timeout=patience)
        self._started.remove(process)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def report(self, *arguments, exit_code=0, **options):
        result = self.run(*arguments, "--json", **options)
        assert result.returncode == exit_code, result.stderr
        return json.loads(result.stdout)

    def serve(self, *arguments):
        """The server's process, and its sign-in link."""
        with (self.folder / "serve.log").open("a") as log:
            process = self.start("serve", "--port", 0, *arguments, stderr=log)
        link = process.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:"), (self.folder / "serve.log").read_text()
        return process, link


def wait_for(condition, patience=PATIENCE_SECONDS, pause=0.05):
    end = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(pause)
    return found


def missing(advice):
    """A developer may lack a program; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


def program(name, how=None):
    return shutil.which(name) or missing(f"Needs {name}: {how or f'apt-get install {name}'}")


def node():
    """A sandbox sees only what is under /usr."""
    return shutil.which("node", path="/usr/local/bin:/usr/bin") or missing("Needs nodejs in /usr.")


def without_clients():
    """With these variables, a command finds no real client of the developer's own."""
    folders = (each for each in os.get_exec_path() if not _holds_a_client(Path(each)))
    return {"PATH": os.pathsep.join(folders)}


def _holds_a_client(folder):
    return any((folder / client.command).exists() for client in CLIENTS.values())
