"""Has a real client write a transcript: in a sandbox, with an empty home and a scripted model."""

import json
import shlex
import shutil
import socket
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from evals.clients.interface import CLIENT_PATH, GATEWAY_PORT
from evals.clients.setup import ClientSetup
from evals.workspace.interface import Hosting, Outlet
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from tests.support.clients import MODELS

# It is put together here, so that no scanner of this repository takes it for a real one.
TOKEN = "ghp_" + "i0VpEBOWfbZAVaBSo63bbH6xnAbnBEoonCrb"
DRIVER = "/workspace/driver.py"
_SCRIPT = """\
git remote add origin https://example.com/shop/app.git
mkdir -p ~/bin && cp gh ~/bin && chmod +x ~/bin/gh
export PATH=~/bin:$PATH
echo 'PATH=~/bin:$PATH' > ~/.bash_profile
{command}
mkdir written
find ~/.claude/projects ~/.codex/sessions -name '*.jsonl' -exec cp {{}} written ';'
"""


def record(client, provider, files, messages, folder):
    """One of the project's `files` is the program `gh`. Its history is left in `folder` too."""
    sandbox = Sandbox()
    setup = ClientSetup.create(client, sandbox, None)
    installed, model = setup.installation(sandbox), MODELS[client]
    words = [
        *("python3", DRIVER, client, installed.program),
        *(each for each in setup.client.arguments(model, None) if "persistence" not in each),
        *setup.client.with_servers({"tracker": ["python3", DRIVER, "serve"]}),
    ]
    hosting = Hosting(
        environment=setup.client.environment(next(iter(setup.client.apis)), model, 32_000),
        read_only={CLIENT_PATH: installed.source},
        standard_input=json.dumps(messages).encode(),
        outlet=Outlet(GATEWAY_PORT, lambda inner: _join(inner, urlsplit(provider.address).port)),
        stop=threading.Event(),
    )
    encoded = {path: text.encode() for path, text in files.items()}
    encoded["driver.py"] = Path(__file__).with_name("session_driver.py").read_bytes()
    with open_workspace(WorkspaceSpec(sandbox, encoded, is_a_repository=True)) as workspace:
        result = workspace.host(["bash", "-c", _SCRIPT.format(command=shlex.join(words))], hosting)
        written = sorted((workspace.root / "written").iterdir())
        assert written, result.errors
        shutil.copytree(workspace.root / ".git", folder / ".git")
        return [Path(shutil.copy(each, folder)) for each in written]


def _join(inner, port):
    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def join():
        with inner, socket.create_connection(("127.0.0.1", port)) as outer:
            threading.Thread(target=copy, args=(inner, outer), daemon=True).start()
            copy(outer, inner)

    threading.Thread(target=join, daemon=True).start()
