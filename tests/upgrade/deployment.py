"""A deployment runs one tree's code on one database, with the scripted model as its provider."""

import io
import json
import os
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx2

from tests.support.commands import PATIENCE_SECONDS, PAUSE_FOR_A_SERVER, wait_for
from tests.support.containers import NO_ENGINE
from tests.support.fake_provider import FakeProvider
from tests.support.forking import Forked
from tests.upgrade.browser import Browser
from tests.upgrade.databases import empty_database
from tests.upgrade.scripted_model import ScriptedModel

CHECKOUT = Path(__file__).parents[2]
LAUNCHER = Path(__file__).with_name("launcher.py")
# A call is reused only at the same address. Nothing listens at this one: the fake provider is the
# proxy for it, and so can take any free port.
PROVIDER_ADDRESS = "http://127.0.0.1:1"
PROVIDER_VARIABLES = {
    "ANTHROPIC_API_KEY": "dummy-anthropic-key",
    "ANTHROPIC_BASE_URL": PROVIDER_ADDRESS,
    "OPENAI_API_KEY": "dummy-openai-key",
    "OPENAI_BASE_URL": f"{PROVIDER_ADDRESS}/v1",
    "GEMINI_API_KEY": "dummy-gemini-key",
    "GOOGLE_GEMINI_BASE_URL": PROVIDER_ADDRESS,
}
ADMINISTRATOR = "ada"
PASSWORD = "a dummy password"


def environment_for(tree):
    """A process inherits no key, setting or proxy, and it imports the tree's code first."""
    inherited = ("PATH", "LD_LIBRARY_PATH", "TMPDIR")
    kept = {name: os.environ[name] for name in inherited if name in os.environ}
    return kept | {"PYTHONPATH": str(tree), "PYTHONUTF8": "1", "PYTHONSAFEPATH": "1"}


@contextmanager
def deployed(tree, database_name, files):
    """The deployment starts with an empty database, in a user's folder that holds these files."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="skilleval-upgrade-")))
        database = stack.enter_context(empty_database(database_name, folder))
        deployment = Deployment(tree, folder, database, stack.enter_context(FakeProvider()))
        stack.callback(deployment.close)
        deployment.write(files)
        yield deployment


class Deployment:
    def __init__(self, tree, folder, database, provider):
        self.tree, self.database, self.provider = tree, database, provider
        self.model = provider.respond = ScriptedModel()
        self.project, self.log = folder / "project", folder / "log"
        proxy = {"HTTP_PROXY": f"http://{urlsplit(provider.address).netloc}"}
        self.env = environment_for(tree) | PROVIDER_VARIABLES | proxy | NO_ENGINE | database.env
        self._processes, self._clients = [], []

    def close(self):
        for client in self._clients:
            client.close()
        for process in self._processes:
            process.kill()
            process.communicate()

    def write(self, files):
        for name, text in files.items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    def set_clock(self, moment):
        """The processes that start from now on take it to be this moment."""
        shift = datetime.fromisoformat(moment) - datetime.now(UTC)
        self.env["CLOCK_SHIFT_SECONDS"] = str(shift.total_seconds())

    def run(self, command, exit_code=0, typed=""):
        process = self._start(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate(typed, PATIENCE_SECONDS)
        self._processes.remove(process)
        assert process.returncode == exit_code, f"skilleval {command}\n{err}"
        return subprocess.CompletedProcess(process.args, exit_code, out, err)

    def json(self, command, exit_code=0):
        return json.loads(self.run(f"{command} --json", exit_code).stdout)

    def start(self, command):
        with self.log.open("a") as log:
            return self._start(command, stdin=subprocess.DEVNULL, stderr=log)

    def _start(self, command, **streams):
        words = [LAUNCHER, *command.split()]
        given = {"cwd": self.project, "env": self.env, "stdout": subprocess.PIPE, **streams}
        # A forked command takes no notice of PYTHONPATH, so it always has the checkout's code.
        if self.tree == CHECKOUT:
            process = Forked(words, **given)
        else:
            process = subprocess.Popen([sys.executable, *words], encoding="utf-8", **given)
        self._processes.append(process)
        return process

    def serve(self, token):
        """The server starts. `api` then has the token, and `browser` is an administrator's."""
        self.server = self.start("serve --port 0")
        link = self.server.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:"), self.log.read_text()
        self.address = link.partition("/sign-in")[0]
        self.token, self.api, self.browser = token, self.api_with(token), self.new_browser()
        if self.database.is_for_a_team:
            self.browser.sign_in(ADMINISTRATOR, PASSWORD)
        else:
            self.browser.open(link)

    def restart_at(self, moment):
        self.server.terminate()
        self.server.wait(PATIENCE_SECONDS)
        self.set_clock(moment)
        self.serve(self.token)

    def new_browser(self):
        return Browser(self._client(self.address, follow_redirects=True))

    def api_with(self, token):
        return self._client(f"{self.address}/api/v1", headers={"Authorization": f"Bearer {token}"})

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status().json()

    def listed(self, path):
        return self.get(path, limit=200)["items"]

    def submit(self, route, files, fields, key=None):
        """Each of `files` names a file of the user's, or a folder, which goes as a zip."""
        uploads = {field: self._upload(self.project / name) for field, name in files.items()}
        headers = {"Idempotency-Key": key} if key else {}
        return self.api.post(route, files=uploads, data=fields, headers=headers)

    def ended(self, path):
        """This gives a run's or a batch's detail, once it is no longer being worked on."""
        active = ("queued", "running")
        wait_for(lambda: self.get(path)["status"] not in active, pause=PAUSE_FOR_A_SERVER)
        return self.get(path)

    def _client(self, address, **options):
        client = httpx2.Client(base_url=address, trust_env=False, timeout=60, **options)
        self._clients.append(client)
        return client

    def _upload(self, path):
        if path.is_file():
            return path.name, path.read_bytes()
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for file in sorted(path.rglob("*")):
                archive.write(file, file.relative_to(path.parent))
        return f"{path.name}.zip", content.getvalue()
